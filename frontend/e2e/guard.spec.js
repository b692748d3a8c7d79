import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "./harness/index.js";

const ollama = { provider: "ollama", model: "coder" };
const other = { provider: "anthropic", model: "claude-haiku-4-5" };
const longName = `${"an-agent-with-a-very-long-name-".repeat(5)}end`;

test("Home is green only while nothing stands in the way", async ({ app, page }) => {
  // Ollama was connected and seen on an earlier day. Since then another program has taken the gateway's port.
  const squatter = createServer((socket) => socket.destroy())
    .listen(0, "127.0.0.1")
    .unref();
  await once(squatter, "listening");
  const { port } = squatter.address();
  const secret = "0".repeat(32);
  const data = join(app.home, ".local/share/chaperone");
  const record = { kind: "provider", name: "ollama", upstream: "http://127.0.0.1:9", replaced: { api_url: "" } };
  const connections = [{ ...record, file: app.zedFile, path: ["language_models", "ollama"] }];
  app.write(join(data, "connections.json"), { version: 1, port, secret, connections });
  app.write(join(data, "seen/provider-ollama"), "");
  const zed = (agent) => ({
    agent: { default_model: ollama, ...agent },
    language_models: { ollama: { api_url: `http://127.0.0.1:${port}/${secret}/ollama` } },
    agent_servers: { [longName]: { type: "custom", command: "agent" } },
  });
  await app.start({ zed: zed() });

  const protection = page.getByRole("region", { name: "Protection" });
  const headline = protection.getByRole("heading");
  const problems = page.getByRole("region", { name: "Needs attention" });
  await expect(headline).toHaveText("Zed's agent is not guarded");
  await expect(protection).toContainText(`Another program uses port ${port}`);
  await expect(protection.getByText("not guarded", { exact: true })).toBeVisible();
  await app.look("home-port-taken");
  await app.open("Connections");
  await expect(page.getByRole("list", { name: "Providers in use" })).toContainText(/Ollama.*Broken/);
  await app.open("Home");
  squatter.close();
  await expect(headline).toHaveText("Zed's agent is guarded");

  const invalid = { tools: { terminal: { always_deny: [{ pattern: "*.env" }] } } };
  for (const [file, content, title, words] of [
    [app.zedFile, zed({ subagent_model: other }), "Only some", "Sub-agents use anthropic/claude-haiku-4-5"],
    [app.zedFile, `\ufeff${JSON.stringify(zed())}`, "need mending", "Zed ignores its settings.json"],
    [app.zedFile, zed({ profiles: { deep: { default_model: other } } }), "Only some", "Anthropic: not guarded"],
    [app.zedFile, "{\n  oops\n}", "need mending", "Mend line 2"],
    [app.zedFile, zed({ tool_permissions: invalid }), "An invalid rule", "Every command is denied"],
  ]) {
    app.write(file, content);
    await expect(protection).toContainText(words);
    await expect(headline).toContainText(title);
  }
  await expect(problems).toContainText(/\*\.env.*settings\.json:\d+.*Rules screen/);
  expect((await app.decide("ls")).reason).toContain("in settings.json");
  await app.look("home-invalid-rule");
  app.write(app.zedFile, zed());
  await expect(headline).toHaveText("Zed's agent is guarded");

  const projectFile = join(app.project, ".chaperone.json");
  app.write(projectFile, { tool_permissions: invalid });
  expect((await app.decide("ls")).decision).toBe("deny");
  await expect(headline).toHaveText("A project's settings need mending");
  await expect(problems).toContainText(/\*\.env.*shop\/\.chaperone\.json:\d+/);
  await app.look("home-project-rule");
  app.write(projectFile, {});
  expect((await app.decide("ls")).decision).toBe("allow");

  app.write(app.policyFile, { mode: "auto", tool_permissions: invalid });
  await expect(headline).toContainText("An invalid rule");
  await expect(problems).toContainText(/\*\.env.*policy\.json:\d+/);
  const { reason } = await app.decide("ls");
  expect(reason).toContain("in policy.json");
  expect(reason).not.toContain("Zed");
  app.write(app.policyFile, { mode: "bypass", bypass_enabled: true });
  await expect(headline).toContainText("Bypass");
  app.write(app.policyFile, "{ oops }");
  await expect(headline).toHaveText("Your policy file cannot be read");
});
