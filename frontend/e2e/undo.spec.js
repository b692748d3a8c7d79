import { expect, test } from "./harness/index.js";

const button = (within, name) => within.getByRole("button", { name });
const denying = (...patterns) => ({
  agent: { tool_permissions: { tools: { terminal: { always_deny: patterns.map((pattern) => ({ pattern })) } } } },
});

test("Ctrl+Z takes back the last unsaved step before an older saved change", async ({ app, page }) => {
  await app.start({ zed: denying("^first\\b") });
  await page.getByRole("radio", { name: "Plan" }).click();
  await expect(app.messages).toContainText("The mode is now Plan.");
  await app.open("Rules");
  await button(page, "Remove Commands starting with first").click();
  await expect(page.getByText("1 unsaved change")).toBeVisible();

  await page.keyboard.press("Control+z");
  await expect(page.getByText("1 unsaved change")).toBeHidden();
  await app.expectPolicy().toEqual({ mode: "plan" });
  await page.keyboard.press("Control+z");
  await app.expectPolicy().toEqual({ mode: "auto" });
});

test("a save never overwrites what Zed wrote after the preview, and the edits wait", async ({ app, page }) => {
  await app.start({ zed: denying("^first\\b"), screen: "Rules" });
  const dialog = page.getByRole("dialog");
  await button(page, "Remove Commands starting with first").click();
  await button(page, "Review and save").click();
  await expect(dialog.getByRole("group", { name: "Changes" })).toBeVisible();
  const changed = { theme: "One Dark", ...denying("^first\\b", "^second\\b") };
  app.write(app.zedFile, changed);
  await button(dialog, "Save").click();
  await expect(dialog.getByRole("alert")).toContainText("nothing was saved");
  expect(app.json(app.zedFile)).toEqual(changed);

  await button(dialog, "Cancel").click();
  await button(page, "Review and save").click();
  await button(dialog, "Save").click();
  await expect(app.messages).toContainText("Saved 1 change");
  expect(app.json(app.zedFile)).toEqual({ theme: "One Dark", ...denying("^second\\b") });
});

test("a failed change costs the one before it no Undo", async ({ app, page }) => {
  await app.start();
  await page.getByRole("radio", { name: "Plan" }).click();
  await expect(app.messages).toContainText("The mode is now Plan.");
  const good = app.read(app.policyFile);
  app.write(app.policyFile, "{ broken");
  await expect(page.getByRole("region", { name: "Needs attention" })).toBeVisible();
  await page.getByRole("radio", { name: "Default" }).click();
  await expect(app.messages).toContainText("Nothing was saved");

  app.write(app.policyFile, good);
  await button(app.messages, "Undo").click();
  await app.expectPolicy().toEqual({ mode: "auto" });
});

test("a dialog tells its own failures, and an Undo behind it waits for it to close", async ({ app, page }) => {
  await page.clock.install();
  await app.start({ policy: { mode: "default" }, screen: "History", toastsLeave: true });
  await app.decide({ tool: "fetch", input: { url: "https://example.com/docs" } });
  await page.getByRole("listbox", { name: "Decisions" }).getByRole("option").click();
  const dialog = page.getByRole("dialog");
  const offer = button(dialog, "Ask me for network use");
  await expect(offer).toBeVisible();

  app.write(app.policyFile, "{ broken");
  await offer.click();
  await expect(dialog.getByRole("alert")).toContainText("Nothing was saved");
  app.write(app.policyFile, { mode: "default" });
  await offer.click();
  await app.expectPolicy().toMatchObject({ modes: { default: { network: "ask" } } });
  await expect(offer).toBeHidden();
  await expect(dialog.getByRole("alert")).toBeHidden();

  await expect(app.messages).toContainText("now asks you before network use");
  await page.clock.runFor(30_000);
  await expect(app.messages).toContainText("now asks you before network use");
  await button(dialog, "Close").click();
  await page.clock.runFor(30_000);
  await expect(app.messages).toBeEmpty();
});

const undoButton = (page) => button(page.getByRole("navigation"), "Undo");

test("Undo walks back through every screen, by mouse and keyboard, after the toasts have gone", async ({
  app,
  page,
  serve,
}) => {
  const policy = '{\n  // mine\n  "mode": "auto",\n  "secrets": ["*.a", "*.b"]\n}\n';
  const api_url = await serve((_, response) => response.end());
  await app.start({ policy, zed: { ...denying("^first\\b"), language_models: { ollama: { api_url } } } });
  const zed = app.read(app.zedFile);
  const undo = undoButton(page);
  const dialog = page.getByRole("dialog");
  await expect(undo).toBeDisabled();

  const made = [];
  const change = (control, words) => control.click().then(() => changed(words));
  async function changed(words) {
    await expect(undo).toHaveAccessibleDescription(words);
    made.push({ words, files: [app.read(app.policyFile), app.read(app.zedFile)] });
    if (await button(app.messages, "Dismiss").isVisible()) await button(app.messages, "Dismiss").click();
  }
  const user = ["Do not commit yet."];
  await app.decideInThread("t", "touch cart.go", { user });
  // Lift takes no click just after it has moved.
  await expect(async () => {
    if (await undo.isDisabled()) await button(page, "Lift").click({ timeout: 5000 });
    await expect(undo).toBeEnabled({ timeout: 5000 });
  }).toPass();
  await changed(/boundary is lifted/);
  await change(page.getByRole("switch", { name: "Away" }), "Away is now on.");
  await change(page.getByRole("radio", { name: "Plan" }), /mode is now Plan/);
  await app.open("Places");
  await change(button(page, "Remove *.a"), /\*\.a/);
  await change(button(page, "Remove *.b"), /\*\.b/);
  await app.open("Rules");
  await button(page, "Remove Commands starting with first").click();
  await button(page, "Review and save").click();
  await change(button(dialog, "Save"), /Saved 1 change/);
  await app.open("Connections");
  await button(page, "Connect Ollama").click();
  await change(button(dialog, "Connect"), "Ollama is connected.");
  await app.open("Settings");
  await change(page.getByRole("switch", { name: "Hide details" }), /hide their details/);
  await app.look("undo");

  await app.open("Home");
  for (const [i, { words, files }] of [...made.entries()].reverse()) {
    await expect(undo).toHaveAccessibleDescription(words);
    expect([app.read(app.policyFile), app.read(app.zedFile)]).toEqual(files);
    await (i % 2 ? undo.click() : page.keyboard.press("Control+z"));
  }
  await expect(undo).toBeDisabled();
  expect([app.read(app.policyFile), app.read(app.zedFile)]).toEqual([policy, zed]);
  await expect(page.getByRole("switch", { name: "Away" })).not.toBeChecked();
  app.decideInThread("t", "git commit -m cart", { user });
  await expect(app.ask("git commit")).toContainText("Holds commits, and so this call");
});

test("quick presses are undone in turn, and a change that cannot be undone bars no other", async ({ app, page }) => {
  await app.start({ policy: '{\n  "mode": "auto",\n  "secrets": [],\n  "ask_timeout_seconds": 450\n}\n' });
  const undo = undoButton(page);
  await page.getByRole("radio", { name: "Plan" }).click();
  await expect(undo).toHaveAccessibleDescription(/Plan/);
  await page.getByRole("radio", { name: "Default" }).click();
  await expect(undo).toHaveAccessibleDescription(/Default/);
  // This one is still being saved when the keys come.
  await page.getByRole("radio", { name: "Accept edits" }).click();
  await page.keyboard.press("Control+z");
  await page.keyboard.press("Control+z");
  await expect(undo).toHaveAccessibleDescription(/Plan/);
  expect(app.json(app.policyFile).mode).toBe("plan");

  await app.open("Settings");
  await page.getByLabel("Wait for my answer").selectOption("10 minutes");
  await expect(undo).toHaveAccessibleDescription(/wait that long/);
  app.write(app.policyFile, app.read(app.policyFile).replace("600", "700"));
  await undo.click();
  await expect(app.messages).toContainText(/Not undone.*same lines have been changed/);
  await undo.click();
  await expect(undo).toBeDisabled();
  expect(app.json(app.policyFile)).toMatchObject({ mode: "auto", ask_timeout_seconds: 700 });

  app.write(app.policyFile, app.read(app.policyFile).replace("700", "600"));
  await button(app.messages, "Try again").click();
  await app.expectPolicy().toMatchObject({ mode: "auto", ask_timeout_seconds: 450 });
});

test("a preview whose file has changed shows a fresh diff, and the next press saves it", async ({
  app,
  page,
  serve,
}) => {
  const upstream = await serve((_, response) => response.end());
  const ollama = (path) => ({ language_models: { ollama: { api_url: upstream + path } } });
  await app.start({ zed: { ...denying("^first\\b"), ...ollama("/old") }, screen: "Connections" });
  const dialog = page.getByRole("dialog");
  await button(page, "Connect Ollama").click();
  await expect(dialog).toContainText("/old");
  const edited = { ...denying("^first\\b"), ...ollama("/new") };
  app.write(app.zedFile, edited);
  await button(dialog, "Connect").click();
  await expect(dialog.getByRole("alert")).toContainText("nothing was saved");
  await expect(dialog).toContainText("/new");
  expect(app.json(app.zedFile)).toEqual(edited);
  await button(dialog, "Connect").click();
  await expect(app.messages).toContainText("Ollama is connected.");

  await app.open("Rules");
  await button(page, "Remove Commands starting with first").click();
  await button(page, "Review and save").click();
  await expect(dialog.getByRole("group", { name: "Changes" })).toBeVisible();
  app.write(app.zedFile, { ...app.json(app.zedFile), ...denying("^second\\b", "^first\\b") });
  await button(dialog, "Save").click();
  await expect(dialog.getByRole("alert")).toContainText("nothing was saved");
  await button(dialog, "Save").click();
  await expect(app.messages).toContainText("Saved 1 change");
  expect(app.json(app.zedFile)).toMatchObject(denying("^second\\b"));
});
