import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./harness/index.js";

const section = (page, name) => page.getByRole("region", { name, exact: true });
const read = (path) => ({ tool: "read_file", input: { path } });

/** Puts a script where Zed's installer puts its launcher. */
function installZed(app, script) {
  const launcher = join(app.home, ".local/bin/zed");
  app.write(launcher, `#!/bin/sh\n${script}\n`);
  chmodSync(launcher, 0o755);
}

test("places that are added hold at once, and can be taken back", async ({ app, page }) => {
  const policy = '{\n  // mine\n  "mode": "auto",\n  "checkouts": ["~/moved away"]\n}\n';
  const real = app.repository("réal shop");
  mkdirSync(join(app.project, "releases"));
  app.write(join(app.project, "infra/main.tfstate"), "{}");
  app.write(join(app.project, ".chaperone.json"), { secrets: ["customers.db"] });
  await app.start({ policy, zed: { private_files: ["**/*.license"] } });
  expect((await app.decide(read("shop/infra/main.tfstate"))).decision).toBe("allow");
  await app.open("Places");
  await expect(section(page, "Secrets")).toContainText("From private_files in Zed's settings");
  await expect(section(page, "Secrets")).toContainText("customers.db");
  await expect(section(page, "Protected checkouts")).toContainText("Nothing is there now");

  await app.tabTo(page.getByRole("button", { name: "Add a secret" }));
  await page.keyboard.press("Enter");
  await page.keyboard.type("*.{tfstate");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("close each [ and {");
  await app.look("places-add");
  await page.keyboard.type(",tfvars}");
  await page.keyboard.press("Enter");
  await expect(section(page, "Secrets")).toContainText("*.{tfstate,tfvars}");
  expect((await app.decide(read("shop/infra/main.tfstate"))).step).toBe("secrets");
  await app.messages.getByRole("button", { name: "Undo" }).click();
  await expect.poll(() => app.read(app.policyFile)).toBe(policy);

  const dialog = page.getByRole("dialog");
  await page.getByRole("button", { name: "Add a checkout" }).click();
  for (const [typed, complaint] of [
    ["~", "would cover all your files"],
    ["shop", "needs its full path"],
    ["~/shopp", "no folder ~/shopp"],
    [`"${app.home}/moved away/"`, "in the list already"],
  ]) {
    await dialog.getByRole("textbox").fill(typed);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("alert")).toContainText(complaint);
  }
  await app.willPick(real);
  await dialog.getByRole("button", { name: "Choose a folder" }).click();
  await expect(dialog.getByRole("textbox")).toHaveValue("~/réal shop");
  await dialog.getByRole("button", { name: "Add", exact: true }).click();
  await page.getByRole("button", { name: "Remove ~/moved away" }).click();
  await app.expectPolicy().toEqual({ mode: "auto", checkouts: ["~/réal shop"] });
  expect((await app.decide(`cat '${real}/README.md'`)).step).toBe("checkout");

  await page.getByRole("button", { name: "Add a store" }).click();
  await dialog.getByRole("textbox").fill("releases");
  await page.keyboard.press("Enter");
  await expect(dialog).toHaveCount(0);
  await app.expectPolicy().toMatchObject({ artifact_stores: ["releases"] });
  expect(app.read(app.policyFile)).toContain("// mine");

  const check = section(page, "Check a path");
  for (const [path, answers] of [
    ["README.md", /Reading\s*Allow.*Changing\s*Allow/],
    ["~/shop/.env", /Reading\s*Deny.*secret.*Changing\s*Deny/],
    ["~/shop/releases", /Reading\s*Ask.*Changing\s*Ask/],
  ]) {
    await check.getByRole("textbox").fill(path);
    await expect(check).toContainText(answers);
  }
  await expect(check.getByText("Changing", { exact: true })).toBeInViewport();
  await app.look("places");
});

test("an agent works in a real copy, and its work comes back", async ({ app, page }) => {
  const project = app.repository("my site", { "index.html": "old\n", ".gitignore": ".env\nnode_modules\n" });
  for (const file of ["index.html", "notes.txt", ".env", "node_modules/a/b.js"])
    app.write(join(project, file), "mine\n");
  installZed(app, 'printf "%s\\n" "$@" > "$HOME/zed-arguments"');
  await app.start({ screen: "Places" });
  await expect(section(page, "Copies")).toContainText("No copies yet");

  await page.getByRole("button", { name: "Work in a copy" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Project", { exact: true }).fill("~/nowhere");
  await expect(dialog).toContainText("no folder ~/nowhere");
  await app.willPick(project);
  await dialog.getByRole("button", { name: "Choose a folder" }).click();
  await dialog.getByLabel("New branch").fill("main");
  await expect(dialog).toContainText("The branch main exists already.");
  await dialog.getByLabel("New branch").fill("redesign");
  await expect(dialog).toContainText("~/my site-redesign");
  await expect(dialog.getByRole("group", { name: "These will not be copied" }).locator("code")).toHaveText([
    "index.html",
    "notes.txt",
    ".env",
    "node_modules/",
  ]);
  await app.look("places-copy");
  await dialog.getByRole("button", { name: "Make the copy and open it" }).click();
  await expect(dialog).toContainText("Zed is opening");
  await expect(dialog.getByRole("group", { name: "Not copied" })).toContainText("notes.txt");
  await dialog.getByRole("button", { name: "Done" }).click();

  const copy = `${project}-redesign`;
  await expect.poll(() => app.read(join(app.home, "zed-arguments"))).toBe(`--new\n${copy}\n`);
  expect(app.read(join(copy, "index.html"))).toBe("old\n");
  expect(app.read(join(copy, ".env"))).toBeUndefined();
  const workspace = [copy];
  expect((await app.decide("echo new > page.html", { workspace })).decision).toBe("allow");
  expect((await app.decide(`echo new > '${project}/page.html'`, { workspace })).step).toBe("checkout");

  app.write(join(copy, "page.html"), "new\n");
  await page.evaluate(() => window.dispatchEvent(new Event("focus")));
  await expect(section(page, "Copies")).toContainText("on the branch redesign: 1 uncommitted change.");
  await app.look("places-copies");

  installZed(app, "exit 3");
  await page.getByRole("button", { name: "Open in Zed" }).click();
  await expect(app.messages).toContainText("open the folder with File > Open in Zed");

  await page.getByRole("button", { name: "Bring back…" }).click();
  await dialog.getByRole("button", { name: "Bring back", exact: true }).click();
  await expect(dialog).toContainText("The work is now on main.");
  expect(app.read(join(project, "page.html"))).toBe("new\n");
  expect(app.read(join(project, "index.html"))).toBe("mine\n");
  await app.look("bring-back-done");
  await dialog.getByRole("button", { name: "Remove the copy" }).click();
  await expect(section(page, "Copies")).toContainText("No copies yet");
});

test("a file is marked as not secret in Places or from its denial, and never by a project", async ({ app, page }) => {
  for (const file of [".env.test", "api/.env.ci", ".env"]) app.write(join(app.project, file), "A=1\n");
  app.write(join(app.project, ".chaperone.json"), { not_secrets: [join(app.project, ".env")] });
  app.write(join(app.home, ".aws/credentials"), "fake\n");
  await app.start({ policy: { mode: "auto" }, screen: "Places" });
  const verdict = async (command) => (await app.decide(command)).decision;
  expect(await verdict("cat .env")).toBe("deny");
  expect(await verdict("cat .env.test")).toBe("deny");

  const dialog = page.getByRole("dialog");
  await page.getByRole("button", { name: "Mark a file" }).click();
  for (const [typed, complaint] of [
    [".env.test", "full path"],
    ["~/shop/api", "choose one file"],
    ["~/shop/.env.tset", "there is no file"],
    ["~/.aws/credentials", "stays a secret"],
    [app.policyFile, "own state"],
  ]) {
    await dialog.getByRole("textbox").fill(typed);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("alert")).toContainText(complaint, { ignoreCase: true });
  }
  await app.willPick(join(app.project, ".env.test"));
  await dialog.getByRole("button", { name: "Choose a file" }).click();
  await expect(dialog.getByRole("textbox")).toHaveValue("~/shop/.env.test");
  await dialog.getByRole("button", { name: "Mark", exact: true }).click();
  await expect(section(page, "Not secret")).toContainText("~/shop/.env.test");
  await app.expectPolicy().toEqual({ mode: "auto", not_secrets: ["~/shop/.env.test"] });
  expect(await verdict("cat .env.test")).toBe("allow");
  await app.look("places-not-secret");
  await page.getByRole("button", { name: "Remove the mark from ~/shop/.env.test" }).click();
  await expect(section(page, "Not secret")).toContainText("No files marked");

  expect(await verdict("grep -r A api")).toBe("deny");
  await app.open("History");
  await page.getByText("grep -r A api").click();
  const offers = page.getByRole("button", { name: /^Mark as not secret: / });
  await expect(offers).toHaveCount(1);
  await app.look("history-not-secret");
  await page.getByRole("button", { name: "Mark as not secret: ~/shop/api/.env.ci" }).click();
  await page.getByRole("button", { name: "Mark as not secret", exact: true }).click();
  await app.expectPolicy().toMatchObject({ not_secrets: ["~/shop/api/.env.ci"] });
  await expect(offers).toHaveCount(0);
  expect(await verdict("grep -r A api")).toBe("allow");
  expect(await verdict("cat .env.test")).toBe("deny");
});

test("a double-click on Remove takes away one secret, store, boundary or mode", async ({ app, page }) => {
  const mode = { read: "allow" };
  const policy = {
    mode: "auto",
    secrets: ["*.first", "*.second"],
    artifact_stores: ["one", "two"],
    boundaries: ["Never push.", "Never deploy."],
    modes: { early: mode, late: mode },
  };
  await app.start({ policy });
  for (const [screen, first, second] of [
    ["Places", "Remove *.first", "Remove *.second"],
    ["Places", "Remove one", "Remove two"],
    ["Reviewer", "Remove “Never push.”", "Remove “Never deploy.”"],
    ["Modes", "Delete early", "Delete late"],
  ]) {
    await app.open(screen);
    await page.getByRole("button", { name: first }).click();
    await expect(page.getByRole("button", { name: first })).toHaveCount(0);
    await page.getByRole("button", { name: second }).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await app.messages.getByRole("button", { name: "Undo" }).click();
    await expect(page.getByRole("button", { name: first })).toBeVisible();
    await expect(page.getByRole("button", { name: second })).toBeVisible();
  }
  for (const name of ["a.first", "a.second"]) expect((await app.decide(read(`shop/${name}`))).step).toBe("secrets");
});
