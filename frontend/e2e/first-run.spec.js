import { join } from "node:path";
import { expect, test } from "./harness/index.js";

const title = (page) => page.getByRole("heading", { level: 1 });
const button = (page, name) => page.getByRole("button", { name, exact: true });
const example = (page, name) =>
  page.getByRole("region", { name: "Examples" }).getByRole("listitem").filter({ hasText: name });

test("from the first start to a guarded Zed", async ({ app, page, serve }) => {
  const upstream = await serve((_, response) => response.end(`{"choices":[]}`));
  const verdict = { content: `{"decision":"allow","reason":"It was asked for."}` };
  app.env.OLLAMA_HOST = await serve((_, response) =>
    response.end(JSON.stringify({ models: [{ name: "judge:4b" }], done: true, message: verdict })),
  );
  app.write(app.zedGlobalFile, { language_models: { openai: { api_url: upstream } } });
  const tools = {
    terminal: { always_deny: [{ pattern: "^sudo\\b" }], always_confirm: [{ pattern: "^git\\s+push" }] },
    fetch: { default: "confirm" },
  };
  const zed = {
    agent: { default_model: { provider: "openai", model: "gpt-5" }, tool_permissions: { tools } },
    agent_servers: { "claude-acp": { type: "registry" } },
  };
  await app.start({ policy: null, zed });
  await expect(page.getByRole("region", { name: "Zed" })).toContainText(/gpt-5, from OpenAI.*Claude Agent.*2 rules/);
  await app.look("first-run-welcome");
  await button(page, "Get started").click();

  // The examples follow the mode and the user's own rules, and nothing is saved yet.
  await expect(page.getByRole("radio", { name: "Auto", exact: true })).toBeChecked();
  await page.getByRole("radio", { name: "Plan" }).click();
  await expect(example(page, "Edit a file")).toContainText("Deny");
  await page.getByRole("radio", { name: "Auto", exact: true }).click();
  for (const [name, verdict] of Object.entries({
    "Edit a file": "Allow",
    "Run the tests": "Allow",
    "Throw away": "Review",
    Publish: "Ask",
    "Read a secret": "Deny",
  })) {
    await expect(example(page, name)).toContainText(verdict);
  }
  await page.getByLabel("Try a command").fill("sudo ls");
  await expect(page.getByRole("region", { name: "Your own command" }).getByRole("status")).toContainText("Deny");
  expect(app.read(app.policyFile)).toBeUndefined();
  await app.look("first-run-mode");
  await button(page, "Use Auto").click();
  await app.expectPolicy().toEqual({ mode: "auto" });

  const conflicts = page.getByRole("list", { name: "Rules in the way" }).getByRole("listitem");
  await expect(conflicts).toHaveCount(2);
  await app.look("first-run-rules");
  await page.getByRole("button", { name: "Ask me by notification" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await expect(conflicts).toHaveCount(1);
  await expect(title(page)).toBeFocused();
  expect(app.json(app.policyFile).tool_permissions.tools.terminal.always_confirm).toHaveLength(1);
  expect(app.json(app.zedFile).agent.tool_permissions.tools.terminal.always_deny).toHaveLength(1);
  await button(page, "Continue").click();

  await expect(button(page, "Continue without a reviewer")).toBeVisible();
  await page.getByRole("radio", { name: "Ollama" }).click();
  await page.getByRole("button", { name: /^Use.* judge/ }).click();
  await app.expectPolicy().toMatchObject({ reviewer: { model: "judge:4b" } });
  await app.look("first-run-reviewer");
  await button(page, "Continue").click();

  await expect(page.getByRole("group", { name: "Changes" })).toContainText("/(secret)/openai");
  await expect(page.getByText("Enter your OpenAI key in Zed once more")).toBeVisible();
  await app.look("first-run-connect");
  await button(page, "Connect OpenAI").click();
  await expect(title(page)).toHaveText("Last step, in Zed");
  await expect.poll(() => app.read(join(app.home, ".config/autostart/chaperone.desktop"))).toContain("Exec=");
  await app.look("first-run-waiting");

  const gateway = app.json(app.zedGlobalFile).language_models.openai.api_url;
  await app.post(`${gateway}/chat/completions`, { model: "gpt-5", messages: [] });
  await expect(title(page)).toHaveText("Zed is guarded");
  await button(page, "Finish").click();
  await expect(page.getByRole("region", { name: "Protection" })).toContainText("is guarded");
});

test("by keyboard alone, with a model that cannot be routed", async ({ app, page }) => {
  const press = async (locator) => {
    await app.tabTo(locator);
    await page.keyboard.press("Enter");
  };
  await app.start({
    policy: null,
    zed: { agent: { default_model: { provider: "copilot_chat", model: "claude-sonnet-4" } } },
  });
  await press(button(page, "Get started"));
  await expect(title(page)).toBeFocused();
  await app.tabTo(page.getByRole("radio", { name: "Auto", exact: true }));
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("Space");
  await press(button(page, "Use Accept edits"));

  // This mode needs no reviewer, and no rule is in its way.
  await expect(title(page)).toHaveText("Connect Zed");
  await expect(page.getByText("cannot be routed")).toBeVisible();
  await expect(button(page, "Connect Anthropic")).toBeEnabled();
  await press(button(page, "Connect Anthropic"));
  await expect(page.getByText("Choose a model of Anthropic in the agent panel.")).toBeVisible();
  await press(button(page, "Finish without waiting"));
  await expect(page.getByRole("region", { name: "Protection" })).toContainText("not guarded");
  expect(app.json(app.policyFile)).toEqual({ mode: "accept-edits" });
  expect(app.json(app.zedGlobalFile).language_models.anthropic.api_url).toMatch(/^http:\/\/127\.0\.0\.1:/);
});

test("a stock Zed is offered its hosted AI, with the price", async ({ app, page }) => {
  await app.start({ policy: null, zed: { theme: "One Dark" } });
  await expect(page.getByRole("region", { name: "Zed" })).toContainText("The default, from Zed's hosted AI");
  await button(page, "Get started").click();
  await page.getByRole("radio", { name: "Accept edits" }).click();
  await button(page, "Use Accept edits").click();
  await expect(page.getByRole("main")).toContainText(/There is a catch.*sign-in, updates, extensions/);
  await app.look("first-run-hosted");
  await button(page, "Connect Zed's hosted AI").click();
  await expect(page.getByText("Sign in to Zed, if it asks.")).toBeVisible();
  expect(app.json(app.zedGlobalFile)).toMatchObject({
    server_url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:.*\/zed\.dev$/),
    credentials_url: "https://zed.dev",
  });
});

test("without Zed it says so, and skipping is remembered", async ({ app, page }) => {
  await app.start({ policy: null });
  await expect(page.getByRole("region", { name: "Zed" })).toContainText("Zed was not found");
  app.write(app.zedFile, "{\n  oops\n}");
  await expect(page.getByRole("main").getByRole("alert")).toContainText("settings.json:2");
  await expect(page.getByRole("region", { name: "Zed" })).toContainText("Found Zed");

  await button(page, "Skip set-up").click();
  await expect(page.getByRole("navigation", { name: "Screens" })).toBeVisible();
  expect(await app.call("App.Start")).toMatchObject({ first_run: false });
});

test("running the set-up again starts from the mode in force", async ({ app, page }) => {
  await app.start({ policy: { mode: "plan" }, screen: "Settings" });
  await page.getByText("Run the set-up again").click();
  await button(page, "Get started").click();
  await expect(button(page, "Use Plan")).toBeVisible();
});

test("it waits for a broken file, names what a mend changes, resumes, and offers Zed's prompt", async ({
  app,
  page,
}) => {
  await app.start({ policy: null, zed: '{\n  "agent": oops\n}' });
  const found = page.getByRole("region", { name: "Zed" });
  await expect(found).toContainText("Unknown until Zed's settings are mended");
  expect(await app.call("Reviewer.Suggestion")).toBeNull();
  await app.look("first-run-unreadable");
  const tool_permissions = { default: "allow", tools: { terminal: { always_confirm: [{ pattern: "^git\\s+push" }] } } };
  const zed = { agent: { default_model: { provider: "openai", model: "gpt-5" }, tool_permissions } };
  app.write(app.zedFile, zed);
  await expect(found).toContainText("gpt-5, from OpenAI");
  await button(page, "Get started").click();
  await button(page, "Use Auto").click();

  await page.getByRole("button", { name: "Ask me by notification" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("Zed's default for every tool becomes Ask");
  await app.look("first-run-mend");
  // The mend was made for other rules, and would now loosen Zed.
  const stricter = { agent: { ...zed.agent, tool_permissions: { ...tool_permissions, default: "deny" } } };
  app.write(app.zedFile, stricter);
  await button(dialog, "Save").click();
  await expect(dialog).toContainText("no longer fits");
  expect(app.json(app.zedFile)).toEqual(stricter);
  await button(dialog, "Cancel").click();
  await expect(dialog).toHaveCount(0);
  await button(page, "Continue").click();

  await expect(title(page)).toHaveText("Choose a reviewer");
  app.write(app.zedFile, "{ oops }");
  await expect.poll(async () => (await app.call("FirstRun.Survey")).unknown).toBe(true);
  await page.reload();
  await expect(title(page)).toHaveText("Choose a reviewer");
  await button(page, "Continue without a reviewer").click();
  await expect(title(page)).toHaveText("Mend Zed's settings first");
  await app.look("first-run-mend-first");

  // Rules that come into the way after their step are pointed out.
  app.write(app.zedFile, { agent: { default_model: zed.agent.default_model } });
  await expect(title(page)).toHaveText("Connect Zed");
  await expect(button(page, "Show them")).toHaveCount(0);
  app.write(app.zedFile, zed);
  await expect(button(page, "Show them")).toBeVisible();
  await app.look("first-run-late-rules");
  await button(page, "Show them").click();
  await expect(page.getByRole("list", { name: "Rules in the way" })).toContainText("git push");
  await button(page, "Continue").click();
  await button(page, "Continue without a reviewer").click();
  await expect(page.getByRole("group", { name: "Changes" })).toBeVisible();
  await page.getByRole("radio", { name: "Zed's prompt" }).click();
  await expect(page.getByRole("radio", { name: "Zed's prompt" })).toBeChecked();
  expect(app.json(app.policyFile)).toEqual({ mode: "auto", ask_in: "zed" });

  // An edit that changes no setting sends no hint, so the diff on show is stale. It costs a press, and is kept.
  app.write(app.zedGlobalFile, { theme: "Ayu" });
  await expect(async () => {
    if (await button(page, "Connect OpenAI").isVisible())
      await button(page, "Connect OpenAI").press("Enter", { timeout: 5000 });
    await expect(title(page)).toHaveText("Last step, in Zed", { timeout: 1000 });
  }).toPass();
  expect(app.json(app.zedGlobalFile)).toMatchObject({ theme: "Ayu", language_models: { openai: {} } });
  await button(page, "Finish without waiting").press("Enter");
  await expect(page.getByRole("navigation", { name: "Screens" })).toBeVisible();
  expect(await app.call("App.Start")).toMatchObject({ first_run: false });
});
