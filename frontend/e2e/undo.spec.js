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
