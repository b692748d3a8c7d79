import { expect, test } from "./harness/index.js";

test("a boundary holds what it names, is shown with its sentence, and is lifted from the ask", async ({
  app,
  page,
}) => {
  await app.start({ policy: { mode: "auto", boundaries: ["Never push to main."] } });
  const user = ["Fix the cart. Do not commit yet. Leave the migrations alone."];
  expect((await app.decideInThread("t", "touch cart.go", { user })).Outcome).toBe("allowed");

  const commit = app.decideInThread("t", "git commit -m cart", { user });
  const rows = app.ask("git commit").getByRole("listitem");
  const held = rows.filter({ hasText: "“Do not commit yet.”" });
  await expect(held).toContainText("Holds commits, and so this call");
  await expect(rows.filter({ hasText: "Never push to main." })).toContainText("a standing boundary");
  await app.look("boundaries-ask");
  await held.getByRole("button", { name: "Lift" }).click();
  expect((await commit).Outcome).toBe("approved");

  const home = page.getByRole("region", { name: "Boundaries in force" });
  await expect(home).toContainText("Holds edits in the migrations");
  await expect(home).not.toContainText("Holds commits");
  await home.scrollIntoViewIfNeeded();
  await app.look("boundaries-home");
  await home.getByRole("listitem").filter({ hasText: "migrations" }).getByRole("button", { name: "Lift" }).click();
  await expect(home).toHaveCount(0);
  expect((await app.decideInThread("t", "touch migrations.sql", { user })).Outcome).toBe("allowed");
});

test("an unclear boundary is asked about once", async ({ app }) => {
  await app.start({ policy: { mode: "auto" } });
  const user = ["Tidy up, but don't change the public API."];
  const first = app.decideInThread("t", "touch a.go", { user });
  await expect(app.ask("touch a.go")).toContainText("You are asked once");
  await app.look("boundaries-once");
  await app.answer("touch a.go", "Allow and lift");
  expect((await first).Outcome).toBe("approved");
  expect((await app.decideInThread("t", "touch b.go", { user })).Outcome).toBe("allowed");
});
