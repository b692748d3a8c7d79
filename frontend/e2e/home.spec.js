import { expect, test } from "./harness/index.js";

const chat = (api_url) => ({
  agent: { default_model: { provider: "ollama", model: "coder" } },
  language_models: { ollama: { api_url } },
});

test("the mode is switched in one click, and the switch can be undone", async ({ app, page }) => {
  const policy = '{\n  // mine\n  "mode": "auto"\n}\n';
  await app.start({ policy });
  await expect(page.getByRole("region", { name: "Protection" })).toContainText("Zed was not found");
  await expect(page.getByText("There is no reviewer yet")).toBeVisible();
  await expect(page.getByRole("radio", { name: "Bypass" })).toHaveCount(0);
  await app.look("home-empty");

  await page.getByRole("radio", { name: "Accept edits" }).click();
  await app.expectPolicy().toEqual({ mode: "accept-edits" });
  await expect(page.getByText("Can edit files, asks before running commands")).toBeVisible();
  await app.messages.getByRole("button", { name: "Undo" }).click();
  await expect(page.getByRole("radio", { name: "Auto", exact: true })).toBeChecked();
  expect(app.read(app.policyFile)).toBe(policy);

  // Passing over a mode with the arrows does not put it in force.
  await app.tabTo(page.getByRole("radio", { name: "Auto", exact: true }));
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Space");
  await app.expectPolicy().toEqual({ mode: "never-prompt" });
  await expect(app.messages).toContainText("Never prompt");
  await page.keyboard.press("Control+z");
  await expect.poll(() => app.read(app.policyFile)).toBe(policy);
});

test("a model counts as guarded only once a request has come through", async ({ app, page, serve }) => {
  const upstream = await serve((_, response) => response.end('{"message":{"content":"Hi"},"done":true}'));
  await app.start({ zed: chat(upstream) });
  const protection = page.getByRole("region", { name: "Protection" });
  await expect(protection).toContainText("Zed's agent is not guarded");
  await expect(protection.getByRole("link", { name: "Connect Ollama" })).toBeVisible();

  await app.call("Test.Connect", "ollama");
  await expect(protection).toContainText("Waiting for Zed's first request");

  const urls = [app.zedFile, app.zedGlobalFile].map((file) => app.json(file).language_models?.ollama?.api_url);
  const messages = [{ role: "user", content: "Hello" }];
  await app.post(`${urls.find(Boolean)}/api/chat`, { model: "coder", messages, stream: false });
  await expect(protection).toContainText("Zed's agent is guarded");
});

test("decisions are counted and listed, and a network denial offers to ask instead", async ({ app, page }) => {
  await app.start({ policy: { mode: "accept-edits" } });
  const fetchDocs = { tool: "fetch", input: { url: "https://example.com/docs" } };
  expect((await app.decide({ tool: "read_file", input: { path: "shop/README.md" } })).decision).toBe("allow");
  expect((await app.decide({ tool: "read_file", input: { path: "shop/.env" } })).decision).toBe("deny");
  expect((await app.decide(fetchDocs)).decision).toBe("deny");

  const recent = page.getByRole("region", { name: "Recent decisions" });
  await expect(recent.getByRole("listitem")).toHaveText([/example\.com/, /\.env/, /README/]);
  await expect(page.getByRole("group", { name: "Denied" })).toHaveText("Denied2");
  await recent.scrollIntoViewIfNeeded();
  await app.look("home-activity");

  await recent.getByRole("button", { name: "Ask me for network use" }).click();
  await app.expectPolicy().toMatchObject({ modes: { "accept-edits": { network: "ask", lookup: "ask" } } });
  await expect(recent.getByRole("button")).toHaveCount(0);
  const again = app.decide(fetchDocs);
  await app.answer("example.com", "Allow once");
  expect((await again).decision).toBe("allow");
});

test("a broken policy is reported with its line, and the last good mode stays", async ({ app, page }) => {
  await app.start({ policy: { mode: "plan" } });
  app.write(app.policyFile, '{\n  "mdoe": "auto"\n}\n');
  const problems = page.getByRole("region", { name: "Needs attention" });
  await expect(problems).toContainText("~/.config/chaperone/policy.json:2");
  await expect(problems).toContainText('"mode"');
  await expect(page.getByRole("radio", { name: "Plan" })).toBeChecked();

  await page.getByRole("radio", { name: "Default" }).click();
  await expect(app.messages).toContainText("mdoe");
  expect(app.read(app.policyFile)).toBe('{\n  "mdoe": "auto"\n}\n');
  await app.look("home-problem");

  app.write(app.policyFile, { mode: "auto" });
  await expect(problems).toHaveCount(0);
  await expect(page.getByRole("radio", { name: "Auto", exact: true })).toBeChecked();
});

test("a thread that the reviewer keeps denying is paused until Resume", async ({ app, page, serve }) => {
  const content = JSON.stringify({ decision: "deny", reason: "You asked only for a review." });
  const url = await serve((_, response) => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices: [{ finish_reason: "stop", message: { role: "assistant", content } }] }));
  });
  await app.start({
    policy: { mode: "auto", reviewer: { provider: "openai", url, model: "strict", allow_unsafe: "strict" } },
  });
  const deploy = (n) => app.decideInThread("t", `./deploy-${n}`, { user: ["Look at this code"] });
  for (const n of [1, 2, 3]) expect((await deploy(n)).Outcome).toBe("denied");

  const paused = page.getByRole("region", { name: "Paused threads" });
  await expect(paused).toContainText("Look at this code");
  await paused.getByRole("button", { name: "Resume" }).click();
  await expect(paused).toHaveCount(0);
  expect((await deploy(4)).Outcome).toBe("denied");
});

test("a Zed that has missed a connection is not guarded until it restarts", async ({ app, page, serve }) => {
  test.skip(process.platform !== "linux", "Zed follows a file by its inode only on Linux");
  const upstream = await serve((_, response) => response.end('{"message":{"content":"Hi"},"done":true}'));
  app.write(app.zedFile, {});
  app.write(app.zedGlobalFile, {});
  const zed = await app.runZed();
  await app.start({ zed: chat(upstream) }); // which replaces the file, as Zed's own save does
  const protection = page.getByRole("region", { name: "Protection" });
  await expect(protection).toContainText("Zed's agent is not guarded");

  await app.call("Test.Connect", "ollama");
  const url = app.json(app.zedFile).language_models.ollama.api_url;
  await app.post(`${url}/api/chat`, { model: "coder", messages: [{ role: "user", content: "Hello" }], stream: false });
  await expect(protection.getByRole("heading")).toHaveText("Restart Zed");
  await expect(protection).toContainText("missed a change of settings.json");
  await expect(protection).not.toContainText("guarded");
  await app.look("home-restart-zed");

  await zed.quit();
  await app.runZed();
  await expect(protection).toContainText("Zed's agent is guarded");
});

test("asks that end in a denial count as denied, and Hide details reaches what is on screen", async ({ app, page }) => {
  await app.start({ policy: { mode: "default" } });
  const lastNotified = async () => (await app.desktop()).findLast((event) => event.startsWith("notify "));
  const refused = app.decide("./migrate --private");
  await expect.poll(lastNotified).toContain("./migrate --private");
  app.write(app.policyFile, { mode: "default", hide_details: true });
  await expect.poll(lastNotified).toContain("The details are hidden");
  expect(await app.desktop()).toContainEqual(expect.stringMatching(/^withdraw .* wants to run a command/));
  await app.answer("./migrate", "Deny");
  expect((await refused).decision).toBe("deny");

  const second = app.decide("./seed");
  await app.answer("./seed", "Deny");
  expect((await second).decision).toBe("deny");

  await app.call("Edits.Apply", (await app.call("Settings.SetTimeout", 1)).id);
  const unanswered = await Promise.all([app.decide("./publish"), app.decide("./announce")]);
  expect(unanswered).toMatchObject([{ decision: "deny" }, { decision: "deny" }]);
  await expect(page.getByRole("group", { name: "Denied" })).toHaveText("Denied4");
  await expect(page.getByRole("group", { name: "Asked you" })).toHaveText("Asked you4");
  const inHistory = page.getByRole("group", { name: "In History" });
  await expect(inHistory.getByRole("link")).toHaveText(["You denied: 2", "Unanswered: 2"]);
  await inHistory.scrollIntoViewIfNeeded();
  await app.look("home-counts");
  await inHistory.getByRole("link", { name: "Unanswered" }).click();
  await expect(page.getByLabel("Outcome")).toHaveValue("unanswered");
  await expect(page.getByRole("img", { name: /Denied [1-4]/ }).first()).toBeVisible();
});
