import { join } from "node:path";
import { expect, test } from "./harness/index.js";

const user = ["Move the shop to the new schema, and publish it"];

test("Away refuses what would ask, and the summary approves a call for its next try", async ({ app, page }) => {
  await app.start({ policy: { mode: "accept-edits" } });
  const waiting = app.decideInThread("zed:1", "./migrate --all", { user });
  await expect(app.ask("./migrate --all")).toBeVisible();
  const away = page.getByRole("switch", { name: "Away" });
  await away.click();
  await expect(away).toBeChecked();
  expect(await waiting).toMatchObject({ Outcome: "denied" });
  await app.expectPolicy().toEqual({ mode: "accept-edits" });

  const write = { tool: "write_file", input: { path: "shop/schema.sql", content: "-- new\n" } };
  expect(await app.decideInThread("zed:1", write, { user })).toMatchObject({ Outcome: "allowed" });
  app.write(join(app.project, "schema.sql"), "-- new\n");
  app.git(app.project, "add", ".");
  app.git(app.project, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Add the schema");
  await app.decideInThread("zed:1", "git push", { user });
  await expect(page.getByRole("region", { name: "While you are away" })).toContainText("git push");

  await away.click();
  const summary = page.getByRole("region", { name: "While you were away" });
  await expect(summary).toContainText(user[0]);
  await expect(summary).toContainText("Add the schema");
  await expect(summary.getByRole("group", { name: "git push" })).toContainText("An approval here cannot let this run");
  const migrate = summary.getByRole("group", { name: "./migrate --all" });
  await summary.scrollIntoViewIfNeeded();
  await app.look("away-summary");

  await migrate.getByRole("button", { name: "Approve the next try" }).click();
  await expect(migrate).toContainText("Tell the agent to try again");
  expect(await app.decideInThread("zed:1", "./migrate --all", { user })).toMatchObject({ Outcome: "approved" });
  await expect(migrate).toContainText("used up");
  await summary.getByRole("button", { name: "Dismiss" }).click();
  await expect(summary).toHaveCount(0);
});

test("an unanswered ask offers Away", async ({ app, page }) => {
  await app.start({ policy: { mode: "default", ask_timeout_seconds: 1 } });
  expect((await app.decide("./migrate")).decision).toBe("deny");
  await expect(page.getByText("An agent waited for you in vain")).toBeVisible();
  await app.look("away-offer");
  await page.getByRole("button", { name: "Switch Away on" }).click();
  await expect(page.getByRole("switch", { name: "Away" })).toBeChecked();
  await expect(page.getByText("An agent waited for you in vain")).toHaveCount(0);
  expect((await app.decide("./migrate")).reason).toContain("Away is on");
});
