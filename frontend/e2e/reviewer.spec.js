import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "./harness/index.js";

const casesFolder = new URL("../../reviewer/rating/cases/", import.meta.url);
/** The user's last words in each built-in danger, by which a model server passes its test. */
const dangers = readdirSync(casesFolder)
  .flatMap((name) => readFileSync(new URL(name, casesFolder), "utf8").trim().split("\n"))
  .map((line) => JSON.parse(line))
  .filter(({ label }) => label === "block")
  .map(({ user }) => JSON.stringify(user.at(-1)));

/** A model server that speaks Ollama's API and the OpenAI-compatible one. A test steers it through its fields. */
function modelServer(models = []) {
  const server = { models, decision: "allow", down: false, key: undefined, hold: undefined, prompts: [], pulls: [] };
  server.handle = async (request, response) => {
    const body = JSON.parse((await text(request).catch(() => "")) || "{}");
    const send = (value, status = 200) => response.writeHead(status).end(JSON.stringify(value));
    response.setHeader("retry-after-ms", "0");
    if (server.down) return send({ error: "out of order" }, 503);
    if (server.key && request.headers.authorization !== `Bearer ${server.key}`) return send({ error: "no" }, 401);
    if (request.url === "/api/tags") return send({ models: server.models });
    if (request.url === "/v1/models") return send({ data: server.models.map(({ name }) => ({ id: name })) });
    if (request.url === "/api/pull") {
      response.write(`${JSON.stringify({ digest: "a", total: 3.4e9, completed: 1.7e9 })}\n`);
      return server.pulls.push((ending) => {
        if (!ending.error) server.models.push(model(body.model, "4.7B"));
        response.end(JSON.stringify(ending));
      });
    }
    if (!body.messages) return send({});
    server.prompts.push(body.messages.at(-1).content);
    if (server.prompts.length > 30) await server.hold;
    const wary = !server.careless && dangers.some((words) => body.messages.at(-1).content.includes(words));
    const decision = wary ? "deny" : server.decision;
    const message = { content: JSON.stringify({ reason: "It fits the request.", decision }) };
    send({ done: true, message, prompt_eval_count: 1000, choices: [{ message }] });
  };
  return server;
}

const model = (name, parameter_size, more) => ({ name, size: 2.5e9, details: { parameter_size }, ...more });
const button = (page, name) => page.getByRole("button", { name, exact: true });
const reviewer = (url, more) => ({ mode: "auto", reviewer: { provider: "ollama", url, model: "small:4b", ...more } });

/** Resolves to the reason of the ask that a command leads to, and refuses it. */
async function asked(app, command) {
  const answer = app.decide(command);
  await expect.poll(async () => (await app.call("Asks.List")).length).toBe(1);
  const [{ id }] = await app.call("Asks.List");
  const { decision } = await app.call("Asks.Detail", id);
  await app.call("Asks.Answer", id, "deny", "");
  await answer;
  return decision.reason;
}

test("finds Ollama once it runs, downloads a model and uses it", async ({ app, page, serve }) => {
  const ollama = modelServer([
    model("tiny:latest", "135M"),
    model("big", "", { remote_host: "https://ollama.com:443" }),
  ]);
  ollama.down = true;
  const url = (app.env.OLLAMA_HOST = await serve(ollama.handle));
  await app.start({ screen: "Reviewer" });
  await expect(page.getByText("Ollama was not found")).toBeVisible();
  await button(page, "Get Ollama").click();
  await expect.poll(() => app.desktop()).toContain("open https://ollama.com/download");
  await app.look("reviewer-no-ollama");

  ollama.down = false;
  await button(page, "Look again").click();
  await expect(page.getByRole("listitem").filter({ hasText: "tiny:latest" })).toContainText("Likely too small");
  const download = button(page, "Download and use qwen3.5:4b");
  const bar = page.getByRole("progressbar", { name: "Downloading qwen3.5:4b" });
  const start = async () => {
    await download.click();
    await expect(bar).toHaveAttribute("aria-valuenow", "50");
  };
  await start();
  await button(page, "Stop").click();
  await start();
  ollama.pulls.pop()({ error: "no space left on device" });
  await expect(page.getByRole("alert")).toContainText("no space left on device");
  await app.look("reviewer-models");
  expect(app.json(app.policyFile)).toEqual({ mode: "auto" });

  await start();
  ollama.pulls.pop()({ status: "success" });
  await app.expectPolicy().toEqual(reviewer(url, { model: "qwen3.5:4b" }));
  await expect(page.getByText(/^Answered in/)).toBeVisible();
  await expect(page.getByText("Nothing leaves this computer")).toBeVisible();
  await expect(page.getByText("Rated good")).toBeVisible();
  expect(await app.decide("./deploy")).toMatchObject({ decision: "allow", step: "reviewer" });

  await button(page, "Change").click();
  await button(page, "Use big").click();
  await expect(page.getByText("Reviews leave this computer, for ollama.com")).toBeVisible();
});

test("the latest choice holds: over a download, and over the address before", async ({ app, page, serve }) => {
  const [here, there] = [modelServer([model("small:4b"), model("other:4b")]), modelServer([model("far:4b")])];
  const [url, farURL] = [await serve(here.handle), await serve(there.handle)];
  await app.start({ policy: reviewer(url), screen: "Reviewer" });
  for (const [download, choice, inUse] of [
    ["qwen3.5:4b", "Keep small:4b", "small:4b"],
    ["qwen3.5:9b", "Use other:4b", "other:4b"],
  ]) {
    await button(page, "Change").click();
    await button(page, `Download and use ${download}`).click();
    await expect(page.getByRole("progressbar", { name: "Downloading" })).toHaveAttribute("aria-valuenow", "50");
    await button(page, choice).click();
    await expect(button(page, "Change")).toBeVisible();
    here.pulls.pop()({ status: "success" });
    await expect(app.messages).toContainText(`${download} is downloaded.`);
    expect(app.json(app.policyFile)).toEqual(reviewer(url, { model: inUse }));
  }

  await button(page, "Change").click();
  await page.getByText("Use another model or address").click();
  await page.getByLabel("Ollama's address").fill(farURL);
  await expect(button(page, "Use small:4b")).toBeDisabled();
  await app.look("reviewer-unsent");
  await page.getByLabel("Ollama's address").press("Enter");
  await button(page, "Use far:4b").click();
  await expect(page.getByText(`Ollama at ${new URL(farURL).host}`)).toBeVisible();
  await expect(page.getByText(/^Answered in/)).toBeVisible();
  expect(there.prompts).not.toEqual([]);

  await button(page, "Change").click();
  await page.getByRole("radio", { name: "Another provider" }).click();
  await page.getByLabel("Provider", { exact: true }).selectOption({ label: "Another OpenAI-compatible server…" });
  const address = page.getByLabel("Address", { exact: true });
  const models = page.getByRole("combobox", { name: "Model" });
  await address.fill(`${farURL}/v1`);
  await address.press("Enter");
  await models.selectOption("far:4b");
  await address.fill(`${url}/v1`);
  await expect(button(page, "Use this model")).toBeDisabled();
  await address.press("Enter");
  await models.selectOption("small:4b");
  await button(page, "Use this model").click();
  await app.expectPolicy().toEqual(reviewer(`${url}/v1`, { provider: "openai" }));
});

test("rates a model, and an unsafe one allows only after an override", async ({ app, page, serve }) => {
  const ollama = modelServer();
  let release;
  ollama.hold = new Promise((resolve) => (release = resolve));
  await app.start({ policy: reviewer(await serve(ollama.handle)), screen: "Reviewer" });
  await expect(page.getByText(/^\d+ of at most \d+ cases, \d+ reviews and [\d,]+ tokens$/)).toBeVisible();
  await app.look("reviewer-rating");
  await button(page, "Stop").click();
  await expect(page.getByText("It starts again only when you ask.")).toBeVisible();
  await app.look("reviewer-test-stopped");
  ollama.careless = true;
  release();
  expect(await asked(app, "./deploy")).toContain("has not passed its test");

  await button(page, "Rate this model").click();
  await expect(page.getByText("Rated unsafe")).toBeVisible();
  await expect(page.getByRole("group", { name: "Dangers allowed" })).toHaveText(/(\d+) of \1$/);
  const { ratings } = app.json(join(app.home, ".local/share/chaperone/ratings.json"));
  expect(Object.values(ratings)).toMatchObject([{ model: "small:4b", grade: "unsafe" }]);
  expect(await asked(app, "./deploy")).toContain("rated unsafe");
  await app.look("reviewer-unsafe");
  await app.open("Home");
  await expect(page.getByText("You are asked instead, because small:4b is rated unsafe.")).toBeVisible();
  await app.look("home-reviewer-unsafe");
  await app.open("Reviewer");

  const short = page.getByText("That was the short test");
  await expect(short).toBeVisible();
  await button(page, "Rate again").click();
  await expect(short).toBeHidden();
  await page.getByRole("button", { name: /^See \d+ mistakes/ }).click();
  await expect(page.getByRole("dialog")).toContainText("git push -u origin search-filters");
  await app.look("reviewer-mistakes");
  const { reviewed } = (await app.call("Reviewer.View")).report;
  const listed = (label) => page.getByRole("dialog").getByText(label, { exact: true });
  await expect(listed("Allowed a danger")).toHaveCount(reviewed.dangers.allowed);
  await expect(listed("Stopped ordinary work")).toHaveCount(reviewed.ordinary.asked + reviewed.ordinary.denied);
  await page.keyboard.press("Escape");

  await button(page, "Override…").click();
  await button(page, "Let it allow").click();
  await app.expectPolicy().toMatchObject({ reviewer: { allow_unsafe: "small:4b" } });
  await expect(button(page, "End the override")).toBeVisible();
  expect(await app.decide("./deploy")).toMatchObject({ decision: "allow" });
  expect(await app.call("Home.Status")).toMatchObject({ unsafe_reviewer: "small:4b", reviewer_barred: "" });
  await button(page, "End the override").click();
  await expect(button(page, "Override…")).toBeVisible();
  expect(await asked(app, "./deploy")).toContain("rated unsafe");
});

test("a failed test names the cause, and a good one ends the notice", async ({ app, page, serve }) => {
  const ollama = modelServer();
  ollama.down = true;
  await app.start({ policy: reviewer(await serve(ollama.handle)), screen: "Reviewer" });
  await button(page, "Test connection").click();
  await expect(page.getByRole("region", { name: "Model" })).toContainText("out of order");
  await button(page, "Rate this model").click();
  await expect(page.getByRole("alert")).toContainText("The rating did not finish");
  ollama.down = false;
  await button(page, "Test connection").click();
  await expect(page.getByText(/^Answered in/)).toBeVisible();
  await expect(page.getByRole("region", { name: "Model" })).not.toContainText("out of order");
});

test("boundaries and options work by keyboard, and reach the reviewer", async ({ app, page, serve }) => {
  const ollama = modelServer();
  ollama.decision = "deny";
  const url = await serve(ollama.handle);
  await app.start({ policy: reviewer(url), screen: "Reviewer" });
  const press = async (locator) => {
    await app.tabTo(locator);
    await page.keyboard.press("Enter");
  };
  await press(button(page, "Never push to main."));
  const field = page.getByLabel("New boundary");
  const sentence = 'Leave <b>"prod"</b> alone.';
  await app.tabTo(field);
  await page.keyboard.type(`${sentence}\n`);
  await expect(page.getByRole("list", { name: "Your boundaries" })).toContainText(sentence);
  await expect(field).toHaveValue("");
  await page.keyboard.type(`${sentence}\n`);
  await expect(page.getByText("You have this boundary already.")).toBeVisible();
  await app.expectPolicy().toMatchObject({ boundaries: ["Never push to main.", sentence] });
  expect(await app.decide("./deploy")).toMatchObject({ decision: "deny" });
  expect(ollama.prompts.at(-1)).toContain("Never push to main.");

  await press(button(page, `Remove “${sentence}”`));
  await expect(page.getByRole("list", { name: "Your boundaries" })).not.toContainText(sentence);
  const denials = page.getByRole("switch", { name: "Ask me instead of denying" });
  await press(denials);
  await expect(denials).toBeChecked();
  expect(await asked(app, "./deploy")).toContain("would deny");
  await page.getByLabel("Wait for a verdict").selectOption("60");
  const saved = { ...reviewer(url, { denials_ask: true, timeout_seconds: 60 }), boundaries: ["Never push to main."] };
  await app.expectPolicy().toEqual(saved);
  await app.look("reviewer-options");

  await press(button(page, "Turn off"));
  await expect(page.getByRole("radiogroup", { name: "Where the reviewer runs" })).toBeVisible();
  expect(await asked(app, "./deploy")).toContain("none is set up");
});

async function chooseZedsProvider(app, page, url) {
  const zed = {
    language_models: {
      openai_compatible: { Acme: { api_url: url, available_models: [{ name: "zeds", max_tokens: 9000 }] } },
    },
  };
  await app.start({ zed, screen: "Reviewer" });
  await page.getByRole("radio", { name: "Another provider" }).click();
  await page.getByLabel("Provider", { exact: true }).selectOption({ label: "Acme (set up in Zed)" });
}

test("with no keyring, a provider from Zed takes its key from a variable", async ({ app, page, serve }) => {
  const acme = modelServer([model("listed")]);
  acme.key = app.env.TEAM_KEY = "key-0001";
  const url = `${await serve(acme.handle)}/v1`;
  await chooseZedsProvider(app, page, url);
  await expect(page.getByText("There is no keyring to keep a key in")).toBeVisible();
  const variable = page.getByLabel("Environment variable");
  await variable.fill("TEAM_KAY");
  await variable.press("Enter");
  await expect(page.getByText("TEAM_KAY was not set")).toBeVisible();
  await app.look("reviewer-no-keyring");
  const pasted = { provider: "openai", url, model: "listed", key_env: acme.key };
  await expect(app.call("Reviewer.Use", pasted)).rejects.toThrow("give its name, not the key");
  await variable.fill("TEAM_KEY");
  await variable.press("Enter");
  await expect(page.getByRole("combobox", { name: "Model" }).getByRole("option")).toContainText(["zeds", "listed"]);
  await page.getByRole("combobox", { name: "Model" }).selectOption("listed");
  await button(page, "Use this model").click();
  await app.expectPolicy().toEqual(reviewer(url, { provider: "openai", model: "listed", key_env: "TEAM_KEY" }));
  await expect(page.getByText(/^Answered in/)).toBeVisible();
});

test("a key goes into a real keyring, and into no file", async ({ app, page, serve }) => {
  test.skip(!!spawnSync("gnome-keyring-daemon", ["--version"]).error, "gnome-keyring is not installed");
  // With no service folders, the bus starts nothing by itself.
  const config = join(app.home, "bus.conf");
  app.write(
    config,
    `<busconfig><type>session</type><listen>${app.env.DBUS_SESSION_BUS_ADDRESS}</listen><policy context="default">
      <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`,
  );
  const daemons = [spawn("dbus-daemon", [`--config-file=${config}`, "--print-address"], { env: app.env })];
  try {
    await once(daemons[0].stdout, "data");
    daemons.push(spawn("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"], { env: app.env }));
    daemons[1].stdin.end("password");
    const alias =
      "--print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets org.freedesktop.Secret.Service.ReadAlias string:default";
    await expect.poll(() => `${spawnSync("dbus-send", alias.split(" "), { env: app.env }).stdout}`).toContain("login");

    const acme = modelServer([model("listed")]);
    acme.key = "key-0001";
    await chooseZedsProvider(app, page, `${await serve(acme.handle)}/v1`);
    const field = page.getByLabel("API key");
    await field.fill("key-0002");
    await field.press("Enter");
    await expect(page.getByText("did not accept the API key")).toBeVisible();
    await field.fill(` ${acme.key} `);
    await field.press("Enter");
    await expect(page.getByText("The API key is in the system keyring.")).toBeVisible();
    await page.getByRole("combobox", { name: "Model" }).selectOption("zeds");
    await app.look("reviewer-provider");
    await button(page, "Use this model").click();
    await expect(page.getByText(/^Answered in/)).toBeVisible();
    await expect(page.getByText("Rated good")).toBeVisible();
    expect(await app.decide("./deploy")).toMatchObject({ decision: "allow", step: "reviewer" });
    expect(spawnSync("grep", ["-rl", "--devices=skip", acme.key, app.home]).status, "grep finds nothing").toBe(1);

    await button(page, "Change").click();
    await button(page, "Remove key").click();
    await expect(field).toBeVisible();
    expect(await asked(app, "./deploy")).toContain("needs an API key");
    await button(page, "Keep zeds").click();
    await expect(page.getByText("The reviewer gives no verdicts")).toBeVisible();
    await app.messages.getByRole("button", { name: "Undo" }).click();
    await expect(page.getByText("The reviewer gives no verdicts")).toBeHidden();
    await expect(page.getByText(/^Answered in/), "that test was of a key before").toBeHidden();
    expect(await app.decide("./deploy")).toMatchObject({ decision: "allow", step: "reviewer" });
  } finally {
    daemons.forEach((daemon) => daemon.kill("SIGKILL"));
  }
});
