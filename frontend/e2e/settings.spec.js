import { expect, test } from "./harness/index.js";

test("Copy diagnostics gives a report without calls, passwords or the home folder", async ({ app, page }) => {
  await app.start({ policy: { mode: "plan" }, screen: "Settings" });
  expect((await app.decide("PGPASSWORD=fake0pw ./private-script")).decision).toBe("deny");

  await app.tabTo(page.getByRole("button", { name: "Copy diagnostics" }));
  await page.keyboard.press("Enter");
  await expect(app.messages).toContainText("Copied.");
  const copied = (await app.desktop()).find((event) => event.startsWith("copy ")).slice("copy ".length);
  expect(copied).toMatch(/^Chaperone .*\nSystem: /);
  expect(copied).toContain("The policy file is ~/.config/chaperone/policy.json.");
  expect(copied).toContain("outcome=denied");
  for (const hidden of ["fake0pw", "private-script", app.home]) expect(copied).not.toContain(hidden);

  const shown = page.getByRole("group", { name: "Copied diagnostics" });
  await expect(shown).toHaveText(copied);
  await shown.scrollIntoViewIfNeeded();
  await app.look("settings-diagnostics");
});
