import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./harness/index.js";

const settings = (url) => `// My settings
{
\t"agent": { "default_model": { "provider": "anthropic", "model": "claude-sonnet-4-5" } },
\t"language_models": { "ollama": { "api_url": "${url}" } }, // the big machine
\t"agent_servers": {
\t\t"codex-acp": { "type": "registry" },
\t},
}
`;

const row = (page, name) => page.getByRole("listitem").filter({ hasText: name }).first();

test("connect shows the change first, waits for a real request, and is taken back", async ({ app, page, serve }) => {
  const upstream = await serve((_, response) => response.end(`{"message":{"content":"Hi"},"done":true}`));
  const before = settings(upstream);
  await app.start({ zed: before, screen: "Connections" });
  await expect(row(page, "Anthropic")).toContainText("Zed's current model: claude-sonnet-4-5");
  await row(page, "Codex").getByText("What Chaperone cannot see here").click();
  await expect(row(page, "Codex")).toContainText("sandbox");

  const dialog = page.getByRole("dialog");
  await page.getByRole("button", { name: "Connect Anthropic" }).click();
  await expect(dialog).toContainText("Enter your Anthropic key in Zed once more");
  await expect(dialog).toContainText("~/.config/zed/global_settings.json");
  await app.look("connections-preview");
  await dialog.getByRole("button", { name: "Cancel" }).click();
  expect(app.read(app.zedGlobalFile)).toBeUndefined();

  await app.tabTo(page.getByRole("button", { name: "Connect Ollama" }));
  await page.keyboard.press("Enter");
  await app.tabTo(dialog.getByRole("button", { name: "Connect", exact: true }));
  await page.keyboard.press("Enter");
  await expect(row(page, "Ollama")).toContainText("Waiting for a request");
  await expect(page.getByRole("button", { name: "Disconnect Ollama" })).toBeFocused();
  expect(app.read(join(app.home, ".config/autostart/chaperone.desktop"))).toContain("Exec=");

  const gateway = app.json(app.zedFile).language_models.ollama.api_url;
  const reply = await app.post(`${gateway}/api/chat`, { model: "m", messages: [], stream: false });
  expect(reply.message.content).toBe("Hi");
  await expect(row(page, "Ollama")).toContainText(/Guarded.*Last seen/);
  await app.look("connections");

  await page.getByRole("button", { name: "Disconnect Ollama" }).click();
  await dialog.getByRole("button", { name: "Disconnect", exact: true }).click();
  await expect(row(page, "Ollama")).toContainText("Not guarded");
  expect(app.read(app.zedFile)).toBe(before);
});

test("Home leads to the preview, and Undo removes all that connecting made", async ({ app, page }) => {
  await app.start({ zed: settings("http://127.0.0.1:9") });
  await page.getByRole("link", { name: "Connect Anthropic" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Connect", exact: true }).click();
  await expect(row(page, "Anthropic")).toContainText("Enter its key in Zed once more");
  expect(app.json(app.zedGlobalFile).language_models.anthropic.api_url).toMatch(/^http:\/\/127\.0\.0\.1:/);

  await app.messages.getByRole("button", { name: "Undo" }).click();
  // Reading the file would pass for a running Zed, for which it stays.
  await expect.poll(() => existsSync(app.zedGlobalFile)).toBe(false);
  await expect(row(page, "Anthropic")).toContainText("Not guarded");
  expect(app.read(join(app.home, ".config/autostart/chaperone.desktop"))).toBeUndefined();

  await app.open("Home");
  await app.open("Connections");
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test("a change in Zed shows live, and each fault names its mend", async ({ app, page }) => {
  await app.start({ screen: "Connections" });
  await expect(page.getByRole("button", { name: "Look again" })).toBeVisible();

  const copilot = { agent: { default_model: { provider: "copilot_chat", model: "gpt-5" } } };
  app.write(app.zedFile, { ...copilot, agent_servers: { gemini: { type: "registry" } } });
  await expect(row(page, "GitHub Copilot Chat")).toContainText(/Cannot be guarded.*Connect OpenAI/);
  await page.getByRole("button", { name: "Connect Gemini CLI" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Connect", exact: true }).click();
  await expect(row(page, "Gemini CLI")).toContainText("Waiting for a request");
  expect(app.json(app.zedFile).agent_servers.gemini.args).toEqual(["acp", "--agent", "gemini"]);

  app.write(app.zedFile, { ...copilot, agent_servers: { gemini: { type: "registry" } } });
  await expect(row(page, "Gemini CLI")).toContainText(/Broken.*no longer starts through Chaperone/);
  chmodSync(app.zedFile, 0o444);
  await page.getByRole("button", { name: "Reconnect Gemini CLI" }).click();
  await expect(app.messages).toContainText("read-only");

  app.write(app.zedFile, "{\n  oops\n}");
  await expect(page.getByRole("main").getByRole("alert")).toContainText("settings.json:2");
  await page.getByText(/Other providers/).click();
  await app.look("connections-faults");
});

test("Zed's hosted AI is connected at a stated price, and let go in one click", async ({ app, page, serve }) => {
  const server = await serve((_, response) => response.end(`{"type":"message_stop"}\n`));
  const before = `{ "server_url": "${server}" }\n`;
  await app.start({ zed: before, screen: "Connections" });
  const hosted = row(page, "Zed's hosted AI");
  await expect(hosted).toContainText(/Not guarded.*Connecting has a catch/);
  await page.getByText(/Other providers/).click();
  for (const name of ["ChatGPT sign-in", "SuperGrok sign-in"]) await expect(row(page, name)).toContainText("no way");

  const dialog = page.getByRole("dialog");
  await page.getByRole("button", { name: "Connect Zed's hosted AI" }).click();
  await expect(dialog).toContainText(/There is a catch.*updates.*While Chaperone is not running/);
  await app.look("connections-hosted-price");
  await dialog.getByRole("button", { name: "Connect", exact: true }).click();
  await expect(hosted).toContainText("Waiting for a request");
  expect(app.json(app.zedFile).credentials_url).toBe(server);
  await app.post(`${app.json(app.zedFile).server_url}/completions`, { provider: "anthropic", provider_request: {} });
  await expect(hosted).toContainText(/Guarded.*updates/);
  await app.look("connections-hosted");

  await page.getByRole("button", { name: "Disconnect Zed's hosted AI" }).click();
  await expect(hosted).toContainText("Not guarded");
  expect(app.read(app.zedFile)).toBe(before);
});

test("a proxy that would get the key stops connecting, and breaks a connection", async ({ app, page }) => {
  const agent = { default_model: { provider: "anthropic", model: "claude-sonnet-4-5" } };
  const proxied = { agent, proxy: "http://127.0.0.1:9" };
  await app.start({ zed: proxied, screen: "Connections" });
  await expect(row(page, "Anthropic")).toContainText(/Zed takes a proxy.*NO_PROXY/);
  await expect(page.getByRole("button", { name: "Connect Anthropic" })).toHaveCount(0);
  await app.look("connections-proxy");

  app.write(app.zedFile, { agent });
  await page.getByRole("button", { name: "Connect Anthropic" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Connect", exact: true }).click();
  await expect(row(page, "Anthropic")).toContainText("Waiting for a request");
  app.write(app.zedFile, proxied);
  await expect(row(page, "Anthropic")).toContainText("Broken");
  await app.open("Home");
  await expect(page.getByRole("region", { name: "Protection" })).toContainText(/not guarded.*proxy.*NO_PROXY/);
  await app.look("home-proxy");
});

test("a model with an address of its own is not called guarded", async ({ app, page, serve }) => {
  const upstream = await serve((_, response) => response.end(`{"choices":[]}`));
  const models = [{ name: "own", max_tokens: 1000, custom_model_api_url: upstream }];
  const zed = { language_models: { opencode: { api_url: upstream, available_models: models } } };
  await app.start({ zed, screen: "Connections" });
  await page.getByRole("button", { name: "Connect OpenCode Zen" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Connect", exact: true }).click();
  await expect(row(page, "OpenCode Zen")).toContainText("Waiting for a request");
  const connected = app.json(app.zedFile);
  await app.post(`${connected.language_models.opencode.api_url}/v1/chat/completions`, { messages: [] });
  await expect(row(page, "OpenCode Zen")).toContainText(/Guarded.*never guarded: own/);

  app.write(app.zedFile, { ...connected, agent: { default_model: { provider: "opencode", model: "zen/own" } } });
  await expect(row(page, "OpenCode Zen")).toContainText(/Cannot be guarded.*address of its own/);
});

test("a provider of one's own keeps its key through Undo, and its address through a renaming", async ({
  app,
  page,
  serve,
}) => {
  const upstream = await serve((_, response) => response.end(`{"choices":[]}`));
  const before = `{ "language_models": { "openai_compatible": {
  "work": { "api_url": "${upstream}", "available_models": [{ "name": "m", "max_tokens": 9000 }] }
} } }\n`;
  await app.start({ zed: before, screen: "Connections" });
  const dialog = page.getByRole("dialog");
  const change = async (verb, name) => {
    await page.getByRole("button", { name: `${verb} ${name}`, exact: true }).click();
    await dialog.getByRole("button", { name: verb, exact: true }).click();
    await expect(dialog).toHaveCount(0);
  };
  await change("Connect", "work");
  await expect(row(page, "work")).toContainText("Enter its key in Zed once more");
  const gateway = app.json(app.zedFile).language_models.openai_compatible.work.api_url;
  await app.post(`${gateway}/chat/completions`, { model: "m", messages: [] });
  await expect(row(page, "work")).toContainText("Guarded");

  await change("Disconnect", "work");
  await expect(app.messages).toContainText("work is disconnected");
  await app.messages.getByRole("button", { name: "Undo" }).click();
  await expect(row(page, "work")).toContainText("Waiting for a request");
  await expect(row(page, "work")).not.toContainText("key");

  app.write(app.zedFile, app.read(app.zedFile).replace('"work"', '"office"'));
  await expect(row(page, "office")).toContainText("as if it was renamed");
  await app.look("connections-renamed");
  await change("Disconnect", "office");
  await expect(row(page, "office")).toContainText("Not guarded");
  expect(app.read(app.zedFile)).toBe(before.replace('"work"', '"office"'));
});
