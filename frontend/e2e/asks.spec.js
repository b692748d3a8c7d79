import { join } from "node:path";
import { expect, test } from "./harness/index.js";

const cards = (page) => page.locator("article:not([data-ended])");

test("each answer reaches its own call", async ({ app, page }) => {
  await app.start({ policy: { mode: "default" } });
  const ask = async (command) => {
    const result = app.decideInThread("t", command, { user: ["Ship the release"] });
    await expect(app.ask(command)).toBeVisible();
    return { result };
  };
  const [once, thread, denied, noted, zed] = [
    await ask("./once --now"),
    await ask("./thread"),
    await ask("./denied"),
    await ask("./noted"),
    await ask("./in-zed"),
  ];
  await expect(page.getByRole("button", { name: "Home 5 waiting" })).toBeVisible();
  await expect(app.ask("./once")).toContainText("“Ship the release”");
  await expect(app.ask("./once")).toContainText(/It is denied at .*\d:\d\d left/);
  await app.look("asks");

  await app.answer("./denied", "Deny");
  expect((await denied.result).Outcome).toBe("refused");
  await app.answer("./once", "Allow once");
  expect((await once.result).Outcome).toBe("approved");
  await app.answer("./thread", "For this thread…");
  await page.getByRole("button", { name: "Allow for this thread" }).click();
  expect((await thread.result).Outcome).toBe("approved");
  expect((await app.decideInThread("t", "./thread")).Decision.decision).toBe("allow");

  await app.answer("./noted", "Deny with a note…");
  await page.getByLabel("Note to the agent").fill("Open a pull request <instead>.");
  await page.getByRole("dialog").getByRole("button", { name: "Deny" }).click();
  expect((await noted.result).Message).toContain("Open a pull request <instead>.");

  await app.answer("./in-zed", "Answer in Zed");
  expect((await zed.result).Outcome).toBe("in-zed");
});

test("an ask shows the whole command with its hidden characters, or the diff", async ({ app }) => {
  await app.start({ policy: { mode: "default" } });
  const command = `./run '<img src=x onerror=alert(1)>' ${"padding ".repeat(400)}\u202e\u200b the-end`;
  app.decide(command);
  const call = app.ask("./run").getByRole("group", { name: "The call" });
  await expect(call).toHaveText(command.replace("\u202e\u200b", "‹U+202E›‹U+200B›"));
  await expect(app.ask("./run")).toContainText("Contains hidden characters");
  await app.answer("./run", "Deny");

  app.write(join(app.project, "price.js"), "const tax = 0.19;\nconst fee = 2;\n");
  const edits = [{ old_text: "0.19", new_text: "0.21" }];
  app.decide({ tool: "edit_file", input: { path: "shop/price.js", edits } });
  const diff = app.ask("price.js").getByRole("group", { name: "Changes" });
  await expect(diff).toContainText("- const tax = 0.19;+ const tax = 0.21;");
  await app.ask("price.js").getByText("Details").click();
  await expect(app.ask("price.js")).toContainText("Decided by the mode, in Default");
  await app.look("asks-diff");
});

test("no button slides under the pointer, and none works just after it has appeared", async ({ app, page }) => {
  await page.clock.install();
  await app.start({ policy: { mode: "default" } });
  await page.clock.pauseAt(Date.now() + 600_000);
  const first = app.decide("./first");
  await expect(app.ask("./first")).toBeVisible();
  const second = app.decide("./second");
  const allow = (text) => app.ask(text).getByRole("button", { name: "Allow once" });
  const armed = (text) =>
    expect(async () => {
      await page.clock.runFor(1000);
      await expect(allow(text)).toBeEnabled({ timeout: 200 });
    }).toPass();
  const waiting = async () => (await app.call("Asks.List")).length;

  await expect(allow("./second")).toBeDisabled();
  await allow("./first").click({ force: true });
  expect(await waiting()).toBe(2);

  await armed("./second");
  await armed("./first");
  const place = await allow("./second").boundingBox();
  await allow("./first").click();
  expect((await first).decision).toBe("allow");
  await expect(cards(page)).toHaveCount(1);
  await page.clock.runFor(10_000);
  expect(await allow("./second").boundingBox()).toEqual(place);
  await page.mouse.down();
  await page.mouse.up();
  expect(await waiting()).toBe(1);

  // Once the pointer has left, the gap closes.
  await page.getByRole("heading", { name: "Home" }).hover();
  await expect(async () => {
    await page.clock.runFor(500);
    await expect(page.locator("article")).toHaveCount(1, { timeout: 200 });
  }).toPass();
  await page.clock.resume();
  await app.answer("./second", "Allow once");
  expect((await second).decision).toBe("allow");
});

test("asks are answered by keyboard, and one that nobody answers goes away", async ({ app, page }) => {
  await app.start({ policy: { mode: "default" } });
  const first = app.decide("./first");
  await expect(app.ask("./first")).toBeVisible();
  app.decide("./second");
  const allow = app.ask("./first").getByRole("button", { name: "Allow once" });
  await expect(app.ask("./second").getByRole("button", { name: "Allow once" })).toBeEnabled();
  await app.tabTo(allow);
  await expect(allow).toBeEnabled();
  await page.keyboard.press("Enter");
  expect((await first).decision).toBe("allow");
  await expect(app.ask("./second")).toBeFocused();
  await page.keyboard.press("Enter");
  expect(await app.call("Asks.List")).toHaveLength(1);

  await app.call("Edits.Apply", (await app.call("Settings.SetTimeout", 1)).id);
  expect((await app.decide("./forgotten")).decision).toBe("deny");
  await expect(page.getByRole("region", { name: "Recent decisions" })).toContainText("Unanswered");
  await expect(cards(page)).toHaveCount(1);
});
