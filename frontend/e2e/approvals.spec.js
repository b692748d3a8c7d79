import { expect, test } from "./harness/index.js";

const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
const radio = (page, name) => page.getByRole("dialog").getByRole("radio", { name, exact: true });

test("Always covers calls that are no worse, until it is removed", async ({ app, page }) => {
  await app.start({ policy: { mode: "auto" } });
  const first = app.decide("git status && docker compose up web");
  await expect(app.ask("up web")).toBeVisible();
  const alike = app.decide("docker compose up -d db");
  const worse = app.decide("docker compose down -v");
  await expect(app.ask("up -d db")).toBeVisible();

  await app.answer("up web", "Always…");
  await expect(radio(page, "This command, with other arguments")).toBeChecked();
  await expect(radio(page, "This command, with other arguments")).toContainText("Run “docker compose up”");
  await expect(radio(page, "This project")).toBeChecked();
  await app.look("asks-always");
  await page.keyboard.press("Escape");
  expect(app.json(app.policyFile)).toEqual({ mode: "auto" });

  await app.answer("up web", "Always…");
  await press(page, "Save and allow");
  expect((await first).decision).toBe("allow");
  expect((await alike).decision).toBe("allow");
  await app.answer("down -v", "Deny");
  expect((await worse).decision).toBe("deny");
  expect(await app.decide("docker compose up")).toMatchObject({ decision: "allow", step: "approval" });

  await app.open("Rules");
  await page.getByRole("tab", { name: "Approvals" }).click();
  const listed = page.getByRole("list", { name: "Approvals" }).getByRole("listitem");
  await expect(listed).toHaveText([/Run “docker compose up”.*In .*Used \d times/]);
  await app.look("rules-approvals");
  await press(listed, "Remove");
  await expect(page.getByText("No approvals yet")).toBeVisible();
  expect(app.json(app.policyFile).approvals).toEqual([]);
  await page.getByRole("button", { name: "Undo" }).last().click();
  await expect(listed).toHaveText([/Used \d times/]);
  expect((await app.decide("docker compose up")).decision).toBe("allow");
});

test("an approval holds for exactly this, for the thread, or everywhere", async ({ app, page }) => {
  await app.start({ policy: { mode: "default" } });
  const inThread = app.decideInThread("t", "frob list a");
  await app.answer("frob list a", "For this thread…");
  await expect(radio(page, "This thread")).toBeChecked();
  await press(page, "Allow for this thread");
  expect((await inThread).Outcome).toBe("approved");
  expect((await app.decideInThread("t", "frob list b")).Outcome).toBe("allowed");
  expect(app.json(app.policyFile)).toEqual({ mode: "default" });

  const exact = app.decide("frob list c");
  await app.answer("frob list c", "Always…");
  await radio(page, "Exactly this").click();
  await radio(page, "Everywhere").click();
  await press(page, "Save and allow");
  expect((await exact).decision).toBe("allow");
  expect((await app.decide("frob list c", { workspace: [app.home] })).decision).toBe("allow");
  const other = app.decide("frob list d");
  await app.answer("frob list d", "Deny");
  expect((await other).decision).toBe("deny");
});

test("the dialog says when its call has gone", async ({ app, page }) => {
  await app.start({ policy: { mode: "default" } });
  const call = app.decide("frob list a");
  await app.answer("frob list a", "Always…");
  const [{ id }] = await app.call("Asks.List");
  // A press that comes in the moment before the page knows of it must not pass for an answer.
  const { offers } = await app.call("Asks.Detail", id);
  const late = await app.call("Asks.Always", id, offers[0], false);
  await app.call("Asks.Answer", id, "deny", "");
  expect((await call).decision).toBe("deny");
  await expect(app.call("Edits.Apply", late.id)).rejects.toThrow("nothing was saved");
  expect(app.json(app.policyFile)).toEqual({ mode: "default" });
  await expect(page.locator("article")).toHaveCount(0);
  await expect(page.getByRole("dialog")).toContainText("This call no longer waits");
  await app.look("asks-always-gone");
  await press(page, "Save for next time");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  expect((await app.decide("frob list b")).decision).toBe("allow");
});
