import { expect, test } from "./harness/index.js";

test("every screen opens, by click and by shortcut", async ({ app, page }) => {
  await app.start();
  for (const screen of ["Modes", "Rules", "Places", "Reviewer", "Connections", "History", "Settings", "Home"]) {
    await app.open(screen);
  }
  await page.keyboard.press("Control+2");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Modes");
  await app.look("shell");
});
