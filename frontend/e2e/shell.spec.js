import { join } from "node:path";
import { Backend } from "./harness/backend.js";
import { expect, test } from "./harness/index.js";

test("every screen opens with no Zed and no reviewer, by click and by shortcut", async ({ app, page }) => {
  await app.start();
  for (const screen of ["Modes", "Rules", "Places", "Reviewer", "Connections", "History", "Settings", "Home"]) {
    await app.open(screen);
    await expect(page.locator(".loading:visible")).toHaveCount(0);
    await expect(page.getByText("This could not be loaded")).toHaveCount(0);
  }
  await page.keyboard.press("Control+2");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Modes");
  await page.keyboard.press("Control+w");
  await expect.poll(() => app.desktop()).toEqual(["hide"]);
  await page.keyboard.press("Control+q");
  await expect.poll(() => app.desktop()).toEqual(["hide", "quit"]);
});

test("the settings reach the policy, the notifications and the login entry", async ({ app, page }) => {
  await app.start({ policy: { mode: "default", ask_timeout_seconds: 450 }, screen: "Settings" });
  await expect(page.getByLabel("Wait for my answer")).toHaveValue("450");
  await page.getByLabel("Wait for my answer").selectOption("10 minutes");
  await app.expectPolicy().toEqual({ mode: "default", ask_timeout_seconds: 600 });
  await page.getByRole("radio", { name: "Zed's prompt" }).click();
  await expect(page.getByRole("radio", { name: "Zed's prompt" })).toBeChecked();
  expect((await app.decideInThread("t", "./deploy")).Outcome).toBe("in-zed");

  const hide = page.getByRole("switch", { name: "Hide details in notifications" });
  await app.tabTo(hide);
  await page.keyboard.press("Space");
  await expect(hide).toBeChecked();
  const notices = async () => (await app.desktop()).filter((event) => event.startsWith("notify"));
  app.decide("./private-name");
  await expect.poll(async () => (await notices()).some((text) => !/waiting in Zed/i.test(text))).toBe(true);
  expect((await notices()).join()).not.toContain("private-name");

  const entry = join(app.home, ".config/autostart/chaperone.desktop");
  await page.getByRole("switch", { name: "Start at login" }).click();
  await expect(page.getByRole("switch", { name: "Start at login" })).toBeChecked();
  expect(app.read(entry)).toContain("Exec=");
  await app.look("settings");
  await page.keyboard.press("Control+z");
  await expect.poll(() => app.read(entry)).toBeUndefined();
});

test("quitting while connected offers to give Zed its settings back", async ({ app, page, serve }) => {
  const api_url = await serve((_, response) => response.end());
  const zed = `// mine\n{ "language_models": { "ollama": { "api_url": "${api_url}" } } }\n`;
  await app.start({ zed });
  await app.call("Test.Connect", "ollama");
  expect(app.read(app.zedFile)).not.toBe(zed);

  await page.getByRole("button", { name: "Quit" }).click();
  await expect(page.getByRole("dialog")).toContainText("Zed cannot reach Ollama while Chaperone is off.");
  await page.getByText("What disconnecting changes").click();
  await app.look("quit");
  expect(await app.desktop()).not.toContain("quit");
  await page.getByRole("button", { name: "Disconnect and quit" }).click();
  await expect.poll(() => app.desktop()).toContain("quit");
  expect(app.read(app.zedFile)).toBe(zed);
});

test("while another service runs the window says so, and takes over once it has stopped", async ({ app, page }) => {
  const other = new Backend(app.env, () => {});
  try {
    await other.call("App.Start");
    await app.start();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("Chaperone is already running");
    await app.look("cannot-start");
  } finally {
    await other.stop();
  }
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Home");
});
