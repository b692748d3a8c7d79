import { join } from "node:path";
import { expect, test } from "./harness/index.js";

const cell = (page, name) => page.getByRole("button", { name: new RegExp(`^${name}:`) });
const bar = (page, chart, mode) =>
  page.getByRole("table", { name: chart }).getByRole("row", { name: new RegExp(`^${mode} \\d`) });
const fetchDocs = { tool: "fetch", input: { url: "https://example.com/docs" } };

test("a cell is changed by click and by keyboard, and reset", async ({ app, page }) => {
  const policy = '{\n  // mine\n  "mode": "default"\n}\n';
  await app.start({ policy, screen: "Modes" });
  await expect(bar(page, "Allowed without a prompt", "Default")).toContainText("9%");
  await expect(bar(page, "Stops to ask", "Default")).toContainText("64%");

  await cell(page, "Default, Network").click();
  await app.look("modes-menu");
  await page.getByRole("menuitemradio", { name: /^Allow/ }).click();
  await app.expectPolicy().toEqual({ mode: "default", modes: { default: { network: "allow" } } });
  await expect(bar(page, "Allowed without a prompt", "Default")).toContainText("27%");
  expect((await app.decide(fetchDocs)).decision).toBe("allow");

  await expect(cell(page, "Default, Network")).toBeFocused();
  for (const key of ["Home", "ArrowRight", "ArrowRight", "Enter", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await app.expectPolicy().toMatchObject({ modes: { default: { network: "allow", edit: "deny" } } });
  await expect(cell(page, "Default, Edit")).toHaveAccessibleName("Default, Edit: Deny, changed");

  await page.keyboard.press("End");
  await expect(page.getByRole("button", { name: "Reset Default" })).toBeFocused();
  await page.keyboard.press("Enter");
  await app.expectPolicy().toEqual({ mode: "default" });
  await expect(page.getByRole("button", { name: "Use Default" })).toBeFocused();
  expect(app.read(app.policyFile)).toContain("// mine");
});

test("a mode of one's own is added, used and deleted", async ({ app, page }) => {
  await app.start({ screen: "Modes" });
  await page.getByRole("button", { name: "New mode" }).click();
  await page.keyboard.type("Plan");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toContainText("There is already a mode named Plan.");
  await page.getByLabel("Name").fill("Night shift");
  await page.getByLabel("Copy the cells of").selectOption("Never prompt");
  await page.getByRole("button", { name: "Add mode" }).click();
  await app.expectPolicy().toMatchObject({ modes: { "night-shift": { command: "allow", network: "deny" } } });

  await page.getByRole("button", { name: "Use Night shift" }).click();
  await expect(app.messages).toContainText("The mode is now Night shift.");
  expect(await app.decide(fetchDocs)).toMatchObject({ decision: "deny", mode: "night-shift" });
  // No cell says so, yet Autonomous would ask about this.
  const settings = { tool: "write_file", input: { path: "shop/.zed/settings.json", content: "{}" } };
  expect((await app.decide(settings)).reason).toContain("night-shift mode refuses instead of asking");
  await expect(page.getByRole("img", { name: "Never asks" })).toBeVisible();
  await app.look("modes-copy");

  await page.getByRole("button", { name: "Delete Night shift" }).click();
  await app.expectPolicy().toEqual({ mode: "default" });
});

test("the charts judge the user's own history in every mode", async ({ app, page }) => {
  await app.start({ policy: { mode: "plan" }, screen: "Modes" });
  await page.getByRole("radio", { name: "My history" }).click();
  await expect(page.getByText("No history yet")).toBeVisible();

  const read = { tool: "read_file", input: { path: "shop/README.md" } };
  const write = { tool: "write_file", input: { path: "shop/new.txt", content: "Hello" } };
  for (const call of [read, read, write, fetchDocs]) await app.decide(call);
  await expect(page.getByRole("list", { name: "Projects" })).toContainText("~/shop");
  await page.getByRole("radio", { name: "The table" }).click();
  await page.getByRole("radio", { name: "My history" }).click();
  await expect(bar(page, "Allowed without a prompt", "Plan")).toContainText("50%");
  await expect(bar(page, "Allowed without a prompt", "Auto")).toContainText("75–100%");
  await expect(bar(page, "Allowed without a prompt", "Bypass")).toContainText("100%");
  await expect(bar(page, "Stops to ask", "Default")).toContainText("25%");
});

test("Bypass needs a deliberate unlock, which does not turn it on", async ({ app, page }) => {
  await app.start({ policy: { mode: "bypass" }, screen: "Modes" });
  await expect(page.getByRole("button", { name: "Use Bypass" })).toBeDisabled();
  await expect(app.call("Modes.Choose", "bypass")).rejects.toThrow("unlock Bypass first");

  await page.getByRole("button", { name: "Unlock…" }).click();
  await expect(page.getByRole("button", { name: "Unlock Bypass" })).toBeDisabled();
  await page.keyboard.type("bypass");
  await page.keyboard.press("Enter");
  await app.expectPolicy().toEqual({ mode: "default", bypass_enabled: true });

  await page.getByRole("button", { name: "Use Bypass" }).click();
  await expect(app.messages).toContainText("The mode is now Bypass.");
  expect((await app.decide(fetchDocs)).decision).toBe("allow");
  await page.getByRole("button", { name: "Lock", exact: true }).click();
  await app.expectPolicy().toEqual({ mode: "default" });
});

test("a project gets its own mode, and its file waits for trust in exactly that file", async ({ app, page }) => {
  const file = join(app.project, ".chaperone.json");
  app.write(file, { mode: "autonomous" });
  await app.start({ policy: { mode: "default" }, screen: "Modes" });
  const mode = async () => (await app.decide(fetchDocs)).mode;

  await app.willPick(app.project);
  await page.getByRole("button", { name: "Add a folder" }).click();
  await page.getByLabel("Mode of shop").selectOption("Plan");
  await expect(app.messages).toContainText("shop now uses Plan.");
  expect(app.json(app.policyFile).projects).toEqual({ [app.project]: { mode: "plan" } });
  expect(await mode()).toBe("plan");
  await page.getByLabel("Mode of shop").selectOption("Not set (Default)");

  await page.getByRole("button", { name: "Review…" }).click();
  await expect(page.getByRole("list", { name: "What changes" }).getByRole("listitem")).toHaveCount(4);
  await app.look("modes-trust");
  app.write(file, { mode: "auto" });
  await page.getByRole("button", { name: "Trust this file" }).click();
  await expect(page.getByRole("dialog")).toContainText("The project file has just changed");
  expect(await mode()).toBe("default");
  await page.keyboard.press("Escape");

  app.write(file, { mode: "accept-edits" });
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(page.getByRole("list", { name: "Projects" })).toContainText("asks for Accept edits");
  await page.getByRole("button", { name: "Review…" }).click();
  await page.getByRole("button", { name: "Trust this file" }).click();
  await expect(page.getByText("Set by its project file")).toBeVisible();
  expect(await mode()).toBe("accept-edits");

  app.write(file, { mode: "autonomous" });
  expect(await mode()).toBe("default");
  await expect(page.getByText("has changed since you trusted it")).toBeVisible();
  await app.look("modes-projects");
});

test("the list of documentation sites is edited, and a project's file cannot add to it", async ({ app, page }) => {
  app.write(join(app.project, ".chaperone.json"), { documentation_sites: { add: ["example.com"] } });
  await app.start({ policy: { mode: "plan" }, screen: "Modes" });
  const kinds = async (url) => (await app.decide({ tool: "fetch", input: { url } })).kinds;
  expect(await kinds("https://docs.rs/serde")).toEqual(["lookup"]);
  expect(await kinds("https://example.com/docs")).toEqual(["network"]);

  await page.getByRole("button", { name: "Add a site" }).click();
  await page.keyboard.type("my docs");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toContainText("is not the name of a site");
  await page.getByLabel("Site", { exact: true }).fill("https://Example.com/start");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("list", { name: "Your sites" })).toHaveText("example.com");
  expect(await kinds("https://example.com/docs")).toEqual(["lookup"]);

  await page.getByText(/\d+ well-known sites/).click();
  await page.getByRole("button", { name: "Remove docs.rs" }).click();
  await app
    .expectPolicy()
    .toEqual({ mode: "plan", documentation_sites: { add: ["example.com"], remove: ["docs.rs"] } });
  await expect(page.getByRole("button", { name: "Remove docs.rs" })).toBeHidden();
  expect(await kinds("https://docs.rs/serde")).toEqual(["network"]);
  await app.look("modes-sites");

  await page.getByRole("button", { name: "Reset the list" }).click();
  await app.expectPolicy().toEqual({ mode: "plan" });
});

test("installs and the wider lookups follow a changed network cell until they are set", async ({ app, page }) => {
  const workspace = [app.repository("web", { "package.json": "{}" })];
  await app.start({ policy: { mode: "auto", modes: { auto: { network: "deny" } } }, screen: "Modes" });
  const decision = async (command) => (await app.decide(command, { workspace })).decision;
  await expect(cell(page, "Auto, Install")).toHaveAccessibleName("Auto, Install: Deny, changed");
  expect([await decision("npm ci"), await decision("curl localhost:3000")]).toEqual(["deny", "deny"]);
  await page.getByText("What the kinds mean").click();
  await app.look("modes-kinds");

  await cell(page, "Auto, Install").click();
  await page.getByRole("menuitemradio", { name: /^Allow/ }).click();
  await expect(cell(page, "Auto, Install")).toHaveAccessibleName("Auto, Install: Allow");
  await page.getByRole("button", { name: "Count them as Lookup" }).scrollIntoViewIfNeeded();
  await app.look("modes-sites-unused");
  await page.getByRole("button", { name: "Count them as Lookup" }).click();
  await expect(page.getByRole("button", { name: "Count them as Lookup" })).toBeHidden();
  expect([await decision("npm ci"), await decision("curl localhost:3000")]).toEqual(["allow", "allow"]);
  expect(await decision("npm install left-pad")).toBe("deny");
});
