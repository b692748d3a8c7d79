import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { bin } from "./harness/build.js";
import { expect, test } from "./harness/index.js";

const zed = `// My settings
{
\t"agent": { "default_model": { "provider": "ollama", "model": "qwen3" } },
}
`;

/** Under the name chaperone the backend is its own wrapper, and so can contain. */
async function start(app, options) {
  app.program = join(app.home, "chaperone");
  copyFileSync(join(bin, "testhost"), app.program);
  await app.start({ zed, screen: "Settings", ...options });
  const { plain } = (await app.call("Containment.View")).status;
  test.skip(!plain.works && !plain.cause.startsWith("The self-test failed"), plain.cause);
}

test("relying on containment is a choice, which ends with containment or the connection", async ({ app, page }) => {
  await start(app);
  const section = page.getByRole("list", { name: "Containment" });
  const rely = page.getByRole("switch", { name: "Rely on it in place of Zed's sandbox" });
  const contain = page.getByRole("switch", { name: "Contain builds, tests and scripts" });
  await expect(section).toContainText("It works on this computer");
  await expect(section).toContainText("does not pass through Chaperone");
  await expect(rely).toBeDisabled();

  await app.call("Test.Connect", "ollama");
  const connected = app.read(app.zedFile);
  const choose = async (look) => {
    await rely.click();
    await expect(page.getByRole("dialog")).toContainText("What you give up");
    if (look) await app.look(look);
    await page.getByRole("button", { name: "Rely on Chaperone" }).click();
    await expect(rely).toBeChecked();
    expect(app.json(app.zedFile).agent.sandbox_permissions).toEqual({ allow_unsandboxed: true });
  };
  await choose("containment-rely");
  await contain.click();
  await app.expectPolicy().toEqual({ mode: "auto", containment: "off" });
  await expect.poll(() => app.read(app.zedFile)).toBe(connected);
  await expect(contain).not.toBeChecked();

  await contain.click();
  await expect(rely).not.toBeChecked();
  await choose();
  await app.open("Connections");
  await page.getByRole("button", { name: "Disconnect Ollama" }).click();
  await expect(page.getByRole("dialog")).toContainText("Zed's own sandbox is switched on again.");
  await page.getByRole("dialog").getByRole("button", { name: "Disconnect", exact: true }).click();
  await expect.poll(() => app.read(app.zedFile)).toBe(zed);
});

test("a project gets a further folder, and the tester says how a command is contained", async ({ app, page }) => {
  mkdirSync(join(app.home, "datasets"));
  await start(app);
  await page.getByRole("button", { name: "Add a folder" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Project", { exact: true }).fill("~/shop");
  await dialog.getByLabel("Folder to write").fill("~");
  await dialog.getByRole("button", { name: "Add", exact: true }).click();
  await expect(dialog).toContainText("your whole home folder");
  await dialog.getByLabel("Folder to write").fill("~/datasets");
  await app.look("containment-folder");
  await dialog.getByRole("button", { name: "Add", exact: true }).click();
  await app.expectPolicy().toEqual({ mode: "auto", projects: { [app.project]: { writable: ["~/datasets"] } } });
  const remove = page.getByRole("button", { name: "Remove ~/datasets" });
  await remove.scrollIntoViewIfNeeded();
  await app.look("containment");
  await remove.click();
  await app.expectPolicy().not.toHaveProperty(["projects", app.project]);

  await app.open("Rules");
  const note = page.getByRole("note", { name: "Containment" });
  for (const [command, said] of [
    ["go test ./...", "Loosely contained"],
    ["sudo python3 repro.py", "Not contained"],
    ["python3 repro.py", "Tightly contained"],
  ]) {
    await page.getByRole("region", { name: "Test your rules" }).getByRole("textbox", { name: "Command" }).fill(command);
    await expect(note).toContainText(said);
  }
  await app.look("containment-tester");
});

test("where nothing can be contained, Settings names the cause", async ({ app, page }) => {
  await app.start({ zed, screen: "Settings" });
  const section = page.getByRole("list", { name: "Containment" });
  await expect(section).toContainText(/Nothing is contained on this computer.+\./);
  await expect(section.getByRole("switch")).toHaveCount(1);
  await section.scrollIntoViewIfNeeded();
  await app.look("containment-unavailable");
});
