import { expect, test } from "./harness/index.js";

const asks = (page) => page.getByRole("region", { name: "Waiting for you" }).getByRole("article");

test("the mode is switched in one click, and the switch can be undone", async ({ app, page }) => {
  const policy = '{\n  // mine\n  "mode": "auto"\n}\n';
  await app.start({ policy, zed: {} });
  await app.look("home-empty");

  await page.getByRole("radio", { name: "Accept edits" }).click();
  await app.expectPolicy().toEqual({ mode: "accept-edits" });
  await expect(page.getByText("Can edit files, asks before running commands")).toBeVisible();

  await app.messages.getByRole("button", { name: "Undo" }).click();
  await expect(page.getByRole("radio", { name: "Auto", exact: true })).toBeChecked();
  expect(app.read(app.policyFile)).toBe(policy);
});

test("an ask shows what it is about, and runs after Allow once", async ({ app, page }) => {
  await app.start({ zed: {} });
  await app.decide({ tool: "read_file", input: { path: "shop/.env" } });
  await app.decide({ tool: "read_file", input: { path: "shop/README.md" } });
  const answer = app.decideInThread("t", "git push origin main", { user: ["Publish my branch"] });
  await expect(asks(page)).toContainText("git push origin main");
  await expect(asks(page)).toContainText("Publish my branch");
  await expect(asks(page)).toContainText("It is denied at");
  await app.look("home-ask");
  await asks(page).getByRole("button", { name: "Allow once" }).click();
  expect((await answer).Outcome).toBe("approved");
  await app.open("Modes");
  await app.look("modes");
  await app.open("Settings");
  await app.look("settings");
});
