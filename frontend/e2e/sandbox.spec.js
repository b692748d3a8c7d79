import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "./harness/index.js";

const button = (within, name) => within.getByRole("button", { name, exact: true });
const dialog = (page) => page.getByRole("dialog");
const toggle = (page, name) => page.getByRole("switch", { name, exact: true });
const saved = (app, file = app.zedGlobalFile) => expect.poll(() => app.json(file).agent?.sandbox_permissions);

async function openSandbox(app, page) {
  await app.open("Rules");
  await page.getByRole("tab", { name: "Sandbox" }).click();
  await expect(page.getByRole("region", { name: "Wide switches" })).toBeVisible();
}

async function confirm(page, word = "Save") {
  await button(dialog(page), word).click();
  await expect(dialog(page)).toHaveCount(0);
}

test("the preset of a project's package manager is previewed, spares the question, and is undone", async ({
  app,
  page,
}) => {
  app.write(join(app.project, "package.json"), { dependencies: { "left-pad": "1.3.0" } });
  const cache = join(app.home, ".npm");
  await app.start({ policy: { mode: "never-prompt", modes: { "never-prompt": { network: "allow" } } }, zed: "{}" });
  const input = {
    command: "npm install",
    allow_hosts: ["registry.npmjs.org"],
    fs_write_paths: [cache],
    reason: "Install",
  };
  const install = async () => (await app.decide({ tool: "terminal", input })).decision;
  expect(await install()).toBe("deny");

  await openSandbox(app, page);
  const suggested = page.getByRole("list", { name: "Suggested presets" }).getByRole("listitem");
  await expect(suggested).toHaveText([/npm.*Used by shop/, /Documentation sites/]);
  await app.look("sandbox-empty");
  await toggle(page, "npm").click();
  await expect(dialog(page).getByRole("list", { name: "In words" })).toHaveText(
    /may reach.*registry\.npmjs\.org.*may change.*~\/\.npm/,
  );
  await app.look("sandbox-preset");
  expect(fs.existsSync(cache)).toBe(false);
  await confirm(page);
  await saved(app).toEqual({ network_hosts: ["registry.npmjs.org"], write_paths: [cache] });
  await expect(toggle(page, "npm")).toBeChecked();
  expect(fs.existsSync(cache)).toBe(true);
  expect(await install()).toBe("allow");
  expect(app.read(app.zedFile)).toBe("{}");

  await button(app.messages, "Undo").click();
  await expect(toggle(page, "npm")).not.toBeChecked();
  expect(await install()).toBe("deny");
});

test("sites and folders are added as people type them, and removed from any layer", async ({ app, page }) => {
  const sandbox_permissions = { network_hosts: ["old.example.com", "10.0.0.1"], allow_all_hosts: false };
  fs.mkdirSync(join(app.home, ".cargo"));
  await app.start({ zed: { agent: { sandbox_permissions } } });
  await openSandbox(app, page);

  await button(page, "Add a site").click();
  await dialog(page).getByRole("textbox", { name: "Site" }).fill("192.168.1.4");
  await button(dialog(page), "Continue").click();
  await expect(dialog(page)).toContainText("not numeric addresses");
  await dialog(page).getByRole("textbox", { name: "Site" }).fill("https://API.Example.com:8443/v1?page=2");
  await button(dialog(page), "Continue").click();
  await confirm(page);
  await saved(app).toEqual({ network_hosts: ["api.example.com"] });

  await button(page, "Add a folder").click();
  await dialog(page).getByRole("textbox", { name: "Folder" }).fill("~");
  await button(dialog(page), "Continue").click();
  await expect(dialog(page)).toContainText("all your files");
  await dialog(page).getByRole("textbox", { name: "Folder" }).fill("~/.cargo");
  await button(dialog(page), "Continue").click();
  await expect(dialog(page).getByText("holds programs or logins")).toBeVisible();
  await confirm(page);
  await page.getByRole("region", { name: "Folders that commands may change" }).scrollIntoViewIfNeeded();
  await app.look("sandbox-lists");

  await button(page, "Remove old.example.com").click();
  await expect(dialog(page)).toContainText("Restart Zed");
  await confirm(page);
  await saved(app, app.zedFile).toEqual({ network_hosts: ["10.0.0.1"], allow_all_hosts: false });

  await toggle(page, "Let commands reach any site").click();
  await expect(dialog(page)).toContainText("send them anywhere");
  await app.look("sandbox-wide");
  await confirm(page, "Turn on");
  await expect(toggle(page, "Let commands reach any site")).toBeChecked();
  await saved(app, app.zedFile).toEqual({ network_hosts: ["10.0.0.1"] });
  await app.look("sandbox-switches");
  await toggle(page, "Let commands reach any site").click();
  await confirm(page, "Turn off");
  await saved(app).not.toHaveProperty("allow_all_hosts");
});
