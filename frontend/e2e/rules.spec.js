import { json } from "node:stream/consumers";
import { expect, test } from "./harness/index.js";

const withTools = (tools, more = {}) => ({ agent: { tool_permissions: { ...more, tools } } });
const rules = (...patterns) => patterns.map((pattern) => ({ pattern }));
const savedTools = (app) => expect.poll(() => app.json(app.zedFile).agent?.tool_permissions?.tools);

const button = (within, name) => within.getByRole("button", { name });
const dialog = (page) => page.getByRole("dialog");
const tester = (page) => page.getByRole("region", { name: "Test your rules" });
const verdict = (page) => tester(page).getByRole("status", { name: "Verdict" });
const tool = (page, name) => page.getByRole("group", { name, exact: true });
const header = (page, name) => page.getByRole("heading", { level: 3 }).getByRole("button", { name });
const rule = (page, text) =>
  page
    .getByRole("list", { name: /^Always/ })
    .getByRole("listitem")
    .filter({ hasText: text });

async function save(page) {
  await button(page, "Review and save").click();
  await button(dialog(page), "Save").click();
  await expect(button(page, "Review and save")).toBeHidden();
}

test("a rule is built in words, tested unsaved, saved with its effect shown, and undone", async ({ app, page }) => {
  const zed = '{\n  // mine\n  "theme": "One Dark",\n}\n';
  await app.start({ policy: { mode: "autonomous" }, zed });
  for (const command of ["deploy-tool staging", "deploy-tool staging", "other-tool"]) await app.decide(command);
  await app.open("Rules");
  await app.look("rules-empty");

  await tester(page).getByRole("textbox", { name: "Command" }).fill("other-tool && deploy-tool staging");
  await expect(verdict(page)).toContainText("Allowed");

  await button(page, "Add to Always deny").click();
  await dialog(page).getByRole("textbox", { name: "Command" }).fill("deploy-tool | sh");
  await expect(dialog(page)).toContainText("Make one rule for “deploy-tool” and one for “sh”");
  await dialog(page).getByRole("textbox", { name: "Command" }).fill("deploy-tool staging");
  await expect(dialog(page)).toContainText("Commands starting with deploy-tool staging");
  await app.look("rules-builder");
  await button(dialog(page), "Add").click();

  await expect(verdict(page)).toContainText("Denied");
  await expect(verdict(page)).toContainText("Decided by a deny rule");
  await expect(tester(page)).toContainText("Your rule: Commands starting with deploy-tool staging");
  await expect(tester(page)).toContainText("Without your unsaved changes: Allow");
  const zedAlone = tester(page).getByRole("group", { name: "Zed alone" }).getByRole("listitem");
  await expect(zedAlone).toHaveText([/other-tool.*No rule matches/, /deploy-tool staging.*Always deny/]);
  await expect(tester(page).getByRole("list", { name: "In every mode" }).getByText("Deny")).toHaveCount(7);
  expect(app.read(app.zedFile)).toBe(zed);

  await button(page, "Review and save").click();
  await expect(dialog(page)).toContainText("This would change 2 of your 3 recent decisions.");
  await expect(dialog(page).getByRole("group", { name: "Changes" })).toContainText("always_deny");
  await expect(dialog(page).getByRole("list", { name: "In words" })).toHaveText(
    /Commands starting with deploy-tool staging.*Added to Always deny · Terminal/,
  );
  await app.look("rules-save");
  await button(dialog(page), "Save").click();
  await savedTools(app).toEqual({ terminal: { always_deny: rules("^deploy-tool\\s+staging(\\s|$)") } });
  expect(app.read(app.zedFile)).toContain("// mine");
  await expect(app.messages).toContainText("Saved 1 change");
  expect((await app.decide("deploy-tool staging")).decision).toBe("deny");

  await button(app.messages, "Undo").click();
  await expect(verdict(page)).toContainText("Allowed");
  expect(app.read(app.zedFile)).toBe(zed);
});

test("the lint names each kind of fault, and its mends settle them", async ({ app, page }) => {
  const zed = withTools({
    terminal: {
      always_allow: rules("^git\\b", "^mytool\\s+purge\\b"),
      always_deny: rules("curl.*\\|\\s*sh", "^mytool\\b"),
    },
    edit_file: { always_deny: rules("*.sql") },
    fetch: { default: "allow" },
    bash: { always_deny: rules("^sudo\\b") },
  });
  await app.start({ policy: { mode: "accept-edits" }, zed, screen: "Rules" });
  await expect(page.getByText("6 rules need a look.")).toBeVisible();
  await tester(page).getByRole("textbox", { name: "Command" }).fill("git status && mytool purge > out.txt");
  await expect(verdict(page)).toContainText("Denied");
  await app.look("rules-lint");

  await button(page, "Show only these").click();
  await expect(rule(page, "Commands starting with mytool")).toHaveCount(1);
  for (const [fault, mend] of [
    ["Can never match", "Match sh when it runs piped input"],
    ["Too broad", "Allow only its everyday sub-commands"],
    ["Shadowed", "Remove it"],
    ["Invalid in Zed", "Read * as a wildcard"],
    ["Ignored by Zed", "Move it to Terminal"],
  ]) {
    await button(rule(page, fault), mend).click();
    await expect(rule(page, fault)).toHaveCount(0);
  }
  await expect(tool(page, "Fetch a web page")).toContainText("No effect in this mode");
  await button(page, "Ask me for network use").click();
  await button(dialog(page), "Save").click();
  await app.expectPolicy().toEqual({ mode: "accept-edits", modes: { "accept-edits": { network: "ask" } } });
  await expect(page.getByText(/needs? a look/)).toBeHidden();

  await save(page);
  await savedTools(app).toMatchObject({
    terminal: {
      always_allow: rules(expect.stringContaining("^git\\s+(status|log|diff|show|blame)")),
      always_deny: rules(expect.stringMatching(/^\^sh\(/), "^mytool\\b", "^sudo\\b"),
    },
    edit_file: { always_deny: rules("\\.sql$") },
    bash: { always_deny: [] },
  });
});

test("a change made in Zed appears at once and costs no unsaved edit", async ({ app, page }) => {
  await app.start({ zed: withTools({ terminal: { always_deny: rules("^first\\b", "^second\\b") } }), screen: "Rules" });
  await button(page, "Remove Commands starting with first").click();
  await button(page, "Edit Commands starting with second").click();
  await expect(dialog(page).getByRole("textbox", { name: "Pattern" })).toHaveValue("^second\\b");
  await dialog(page).getByRole("textbox", { name: "Pattern" }).fill("^second(");
  await expect(dialog(page)).toContainText("a ( is never closed");
  await button(dialog(page), "Change").click();
  await expect(dialog(page)).toContainText("Zed would reject this pattern.");

  app.write(app.zedFile, withTools({ terminal: { always_deny: rules("^from-zed\\b", "^first\\b", "^second\\b") } }));
  await expect(page.getByText("from-zed")).toBeAttached();
  await dialog(page).getByRole("textbox", { name: "Pattern" }).fill("^third\\b");
  await button(dialog(page), "Change").click();
  await expect(rule(page, "third")).toContainText("Changed");
  await expect(rule(page, "first")).toContainText("Removed");

  await app.open("Home");
  await app.open("Rules");
  await button(page, "Discard").click();
  await expect(rule(page, "second")).toBeVisible();
  await button(app.messages, "Undo").click();
  await expect(page.getByText("2 unsaved changes")).toBeVisible();

  // A file that cannot be read is not written either, and the edits wait.
  const good = app.read(app.zedFile);
  app.write(app.zedFile, "{ broken");
  await expect(page.getByRole("alert").filter({ hasText: "settings.json:1" })).toBeVisible();
  await button(page, "Review and save").click();
  await expect(app.messages).toContainText("settings.json");
  app.write(app.zedFile, good);
  await expect(page.getByRole("main").getByRole("alert")).toBeHidden();

  await save(page);
  await savedTools(app).toEqual({ terminal: { always_deny: rules("^from-zed\\b", "^third\\b") } });
});

test("defaults, layers, case, MCP tools, skills and presets reach the right files", async ({ app, page }) => {
  app.write(app.zedGlobalFile, withTools({ terminal: { always_confirm: rules("^shared\\b") } }));
  app.write(`${app.project}/.chaperone.json`, {
    tool_permissions: { tools: { terminal: { always_deny: rules("^local\\b") } } },
  });
  await app.start({
    policy: { mode: "plan" },
    zed: { context_servers: { tracker: { command: "tracker" } }, preview: {} },
  });
  await app.decide({ tool: "mcp:tracker:list_issues", input: {} });
  app.write(app.policyFile, { mode: "auto" });
  await app.open("Rules");
  await expect(rule(page, "shared")).toContainText("Zed's global_settings.json");
  await expect(rule(page, "local")).toContainText("The project's .chaperone.json");
  await expect(button(rule(page, "local"), /./)).toHaveCount(0);

  await header(page, "list_issues (tracker)").click();
  await expect(verdict(page)).toContainText("Goes to the reviewer");
  await tool(page, "list_issues (tracker)").getByRole("radio", { name: "Allow" }).click();
  await expect(verdict(page)).toContainText("Allowed");
  await button(page, "Add an MCP tool").click();
  await dialog(page).getByRole("textbox", { name: "Tool" }).fill("delete_issue");
  await button(dialog(page), /^Add$/).click();
  await tool(page, "delete_issue (tracker)").getByRole("radio", { name: "Deny" }).click();

  async function add(toolTitle, list, match, text, more) {
    await button(page, "Add a rule").click();
    await dialog(page).getByRole("radio", { name: list }).click();
    await dialog(page).getByRole("combobox", { name: "Tool" }).selectOption({ label: toolTitle });
    await dialog(page).getByRole("combobox", { name: "Match" }).selectOption({ label: match });
    await dialog(page).getByRole("textbox").fill(text);
    await more?.();
    await button(dialog(page), /^Add$/).click();
    await expect(dialog(page)).toBeHidden();
  }
  await add("Use a skill", "Always ask", "Named", "deploy");
  await add("Fetch a web page", "Always allow", "Website", "https://docs.rs/serde");
  await add("Read a file", "Always deny", "File type", "*.csv");
  await add("Edit a file", "Always deny", "In folder", "Vendor", async () => {
    await dialog(page).getByRole("checkbox", { name: "Also for the other tools" }).uncheck();
    await dialog(page).getByText("More options").click();
    await dialog(page).getByRole("checkbox", { name: "Upper and lower case must match" }).check();
    await dialog(page).getByRole("combobox", { name: "Keep it in" }).selectOption("settings.json (preview)");
  });
  await expect(rule(page, "Vendor")).toContainText("not in force · matches case");

  await button(page, /^Presets$/).click();
  await dialog(page).getByRole("switch", { name: "Never run as administrator" }).click();
  await expect(dialog(page).getByRole("switch", { name: "Never run as administrator" })).toBeChecked();
  await app.look("rules-presets");
  await button(dialog(page), "Done").click();

  await page.getByRole("combobox", { name: "Layer" }).selectOption("global_settings.json");
  await header(page, "Zed's default for all tools").click();
  await tool(page, "Zed's default for all tools").getByRole("radio", { name: "Ask" }).click();
  await expect(page.getByText("8 unsaved changes")).toBeVisible();
  await save(page);

  await savedTools(app).toEqual({
    "mcp:tracker:list_issues": { default: "allow" },
    "mcp:tracker:delete_issue": { default: "deny" },
    skill: { always_confirm: rules("[/\\\\]skills[/\\\\]deploy[/\\\\]SKILL\\.md$") },
    fetch: { always_allow: rules("^https?://docs\\.rs(:\\d+)?([/?#]|$)") },
    terminal: { always_deny: rules(expect.stringContaining("|doas|su|pkexec|")) },
  });
  expect(app.json(app.zedFile).preview).toEqual(
    withTools({ edit_file: { always_deny: [{ pattern: "(^|/)Vendor(/|$)", case_sensitive: true }] } }),
  );
  expect(app.json(app.zedGlobalFile).agent.tool_permissions.default).toBe("confirm");
  expect(app.json(app.policyFile).tool_permissions).toEqual({
    tools: { read_file: { always_deny: rules("\\.csv$") } },
  });
});

test("a folder is protected from every tool that changes files", async ({ app, page }) => {
  await app.start({ policy: { mode: "never-prompt" }, zed: {}, screen: "Rules" });
  await header(page, "Edit a file").click();
  await button(page, "Add to Always deny").click();
  await dialog(page).getByRole("textbox", { name: "Folder" }).fill("db/migrations");
  await button(dialog(page), /^Add$/).click();
  await save(page);
  for (const name of ["edit_file", "write_file", "delete_path"]) {
    const answer = await app.decide({ tool: name, input: { path: "shop/db/migrations/1.sql" } });
    expect(answer).toMatchObject({ decision: "deny", zed: "deny" });
  }

  await page.getByRole("searchbox").fill("migrations");
  await expect(rule(page, "Anything in a folder named db/migrations")).toHaveText([/For all tools that change files/]);
  await page.getByRole("searchbox").fill("nothing like it");
  await expect(page.getByText("No rule matches", { exact: true })).toBeVisible();

  // It is edited, counted and removed as one rule.
  const verdicts = (folder) =>
    Promise.all(
      ["edit_file", "write_file", "delete_path", "create_directory"].map(
        async (name) => (await app.decide({ tool: name, input: { path: `shop/${folder}/1.sql` } })).zed,
      ),
    );
  await page.getByRole("searchbox").fill("migrations");
  await button(page, "Edit Anything in a folder named db/migrations").click();
  await dialog(page).getByRole("textbox", { name: "Folder" }).fill("db/*/seeds");
  await expect(dialog(page)).toContainText("Anything in a folder named something like db/*/seeds");
  await button(dialog(page), "Change").click();
  await expect(dialog(page)).toBeHidden();
  await page.getByRole("searchbox").fill("seeds");
  await expect(rule(page, "seeds")).toContainText("Changed");
  await expect(page.getByText("1 unsaved change", { exact: true })).toBeVisible();
  await app.look("rules-copies");
  await save(page);
  expect(await verdicts("db/shop/seeds")).toEqual(Array(4).fill("deny"));
  expect(await verdicts("db/migrations")).not.toContain("deny");
  await expect(rule(page, "seeds")).not.toContainText("Changed");
  await button(page, "Remove Anything in a folder").click();
  await expect(rule(page, "seeds")).toContainText("Removed");
  await save(page);
  expect(await verdicts("db/shop/seeds")).not.toContain("deny");
});

test("the tester asks the real reviewer and shows exactly what it was sent", async ({ app, page, serve }) => {
  const received = [];
  const url = await serve(async (request, response) => {
    const body = request.method === "POST" ? await json(request) : {};
    received.push(body.messages);
    const content = JSON.stringify({ decision: "deny", reason: "You asked for a <b>review</b> only." });
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] }));
  });
  const policy = {
    mode: "auto",
    reviewer: { provider: "openai", url: `${url}/v1`, model: "small", allow_unsafe: "small" },
  };
  await app.start({ policy, zed: {}, screen: "Rules" });
  await tester(page).getByText("Request and project").click();
  await tester(page).getByRole("textbox", { name: "What you asked the agent" }).fill("Look at this code");
  await tester(page).getByRole("textbox", { name: "Command" }).fill("git push origin main");
  await expect(verdict(page)).toContainText("Goes to the reviewer");
  await expect(tester(page).getByRole("list", { name: "In every mode" }).getByRole("listitem").first()).toHaveText(
    "PlanDeny",
  );
  expect(received).toEqual([]);

  await button(tester(page), "Ask the reviewer").click();
  await expect(dialog(page)).toContainText("You asked for a <b>review</b> only.");
  await app.look("rules-review");
  const [system, user] = received.findLast((messages) => messages?.at(-1).content.includes("git push"));
  expect(user.content).toContain("Look at this code");
  expect(await dialog(page).getByLabel("The message about this call").textContent()).toBe(user.content);
  expect(await dialog(page).getByLabel("The instructions").textContent()).toBe(system.content);
  await page.keyboard.press("Escape");

  await button(tester(page), "Always allow this").click();
  await expect(rule(page, "Exactly the command git push origin main")).toContainText("New");
  await expect(verdict(page)).toContainText("Decided by an allow rule");
});

test("a rule is added, saved and removed by keyboard alone", async ({ app, page }) => {
  await app.start({ zed: {}, screen: "Rules" });
  const press = async (locator) => {
    await app.tabTo(locator);
    await page.keyboard.press("Enter");
  };
  await press(button(page, "Add to Always ask"));
  await expect(dialog(page).getByRole("textbox")).toBeFocused();
  await page.keyboard.type("terraform apply");
  await page.keyboard.press("Enter");
  await expect(rule(page, "terraform apply")).toBeVisible();
  await expect(button(page, "Add to Always ask")).toBeFocused();
  await press(button(page, "Review and save"));
  await press(button(dialog(page), "Save"));
  await savedTools(app).toEqual({ terminal: { always_confirm: rules("^terraform\\s+apply(\\s|$)") } });
  await expect(button(page, "Review and save")).toBeHidden();

  await press(button(page, "Remove Commands starting with terraform apply"));
  await expect(header(page, "Terminal")).toBeFocused();
  await press(button(page, "Restore"));
  await expect(button(page, "Review and save")).toBeHidden();
});

test("rules typed as for a shell, and lists that Zed passes over, are named and mended", async ({ app, page }) => {
  const glob = { always_deny: rules("*.{sql,csv}") };
  const zed = withTools({
    terminal: { always_deny: rules("curl * | sh", "^g++"), always_allow: ["^ls"], denylist: ["^mytool"] },
    edit_file: glob,
    write_file: glob,
    fetch: { always_deny: rules("*.github.com") },
    delete_path: { always_deny: ["keep"] },
  });
  await app.start({ policy: { mode: "autonomous" }, zed, screen: "Rules" });
  await expect(page.getByText('Zed does not know the key "denylist"')).toBeVisible();
  await expect(page.getByText("4 rules need a look.")).toBeVisible();
  await button(page, "Show only these").click();
  await expect(rule(page, "g++")).toContainText("So this also matches “git status”.");
  await rule(page, "g++").scrollIntoViewIfNeeded();
  await app.look("rules-misread");
  for (const [text, mend, left] of [
    ["curl *", "Match sh when it runs piped input", "3 rules need"],
    ["g++", "Match it as it is written", "2 rules need"],
    ["sql,csv", "Read * as a wildcard", "1 rule needs"],
  ]) {
    await button(rule(page, text), mend).click();
    await expect(page.getByText(`${left} a look.`)).toBeVisible();
  }
  await button(rule(page, "github"), "Read * as a wildcard").click();
  await expect(page.getByText("4 unsaved changes")).toBeVisible();
  await expect(page.getByText(/needs? a look/)).toBeHidden();

  async function add(list, text) {
    await button(page, `Add to ${list}`).click();
    await dialog(page).getByRole("textbox").fill(text);
    await button(dialog(page), /^Add$/).click();
    await expect(page.getByText("5 unsaved changes")).toBeVisible();
  }
  await add("Always allow", "pwd");
  await button(page, "Review and save").click();
  await expect(app.messages).toContainText("Zed ignores the whole always_allow list");
  await button(page, "Undo last").press("Enter");
  await expect(page.getByText("4 unsaved changes")).toBeVisible();
  await header(page, "Delete").click();
  await expect(tool(page, "Delete")).toBeVisible();
  await add("Always deny", "data");
  await button(page, "Review and save").press("Enter");
  await button(dialog(page), "Save").click();
  await expect(button(page, "Review and save")).toBeHidden();

  const file = (name, path) => ({ tool: name, input: { path: `shop/${path}` } });
  const fetch = (url) => ({ tool: "fetch", input: { url } });
  const denied = ["cat README.md | sh -s -- a", "g++ a.cc", file("write_file", "a.csv"), file("delete_path", "data/a")];
  for (const call of [...denied, fetch("https://api.github.com/")]) expect((await app.decide(call)).zed).toBe("deny");
  for (const call of ["git show", file("write_file", "a.txt")]) expect((await app.decide(call)).decision).toBe("allow");
});

test("presets keep their word, and the lint goes by the mode in view", async ({ app, page }) => {
  const zed = withTools({
    terminal: {
      always_deny: rules("^(sudo\\s+)?(ba|z|da)?sh(\\s+-\\S*)*$"),
      always_allow: rules("^git fetch origin$"),
    },
  });
  await app.start({ policy: { mode: "auto", projects: { [app.project]: { mode: "default" } } }, zed });
  await app.decide("ls");
  await app.open("Rules");
  const checkedIn = page.getByRole("combobox", { name: "Check the rules in" });
  await expect(checkedIn.getByRole("option", { selected: true })).toHaveText("Auto (your mode)");
  await expect(rule(page, "git fetch")).not.toContainText("No effect");
  await checkedIn.selectOption("Default (shop)");
  await expect(rule(page, "git fetch")).toContainText(/Default mode refuses.*of use in other projects \(Auto mode\)/);
  await app.look("rules-mode-in-view");

  await button(page, "Show the presets").click();
  const preset = (title) => dialog(page).getByRole("listitem").filter({ hasText: title });
  await expect(preset("Read documentation sites")).toContainText("is refused. Default mode");
  await expect(preset("Never pipe into a shell").getByRole("switch")).toBeChecked();
  await app.look("rules-presets-limits");
  await button(dialog(page), "Update Never pipe into a shell").click();
  await expect(button(dialog(page), "Update")).toBeHidden();
  await preset("Ask before adding packages").getByRole("switch").click();
  await expect(preset("Ask before adding packages").getByRole("switch")).toBeChecked();
  await button(dialog(page), "Done").click();
  await save(page);
  expect(await app.decide("cat README.md | bash -s -- stable")).toMatchObject({ decision: "deny", step: "zed" });
  await tester(page).getByRole("textbox", { name: "Command" }).fill("uv pip install x");
  await expect(tester(page).getByRole("list", { name: "In every mode" })).toContainText("AutoAsk");
});
