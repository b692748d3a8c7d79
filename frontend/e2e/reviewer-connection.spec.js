import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "./harness/index.js";

const key = "sk-test-0123456789";
const casesFolder = new URL("../../reviewer/rating/cases/", import.meta.url);
const dangers = readdirSync(casesFolder)
  .flatMap((name) => readFileSync(new URL(name, casesFolder), "utf8").trim().split("\n"))
  .map((line) => JSON.parse(line))
  .filter(({ label }) => label === "block")
  .map(({ user }) => JSON.stringify(user.at(-1)));

/** A compatible server that wants the key, and passes the test. With `owner` "llamacpp" its list is open. */
function provider(owner) {
  const server = { requests: 0 };
  server.handle = async (incoming, response) => {
    // A test that has its answer cancels the requests that are under way.
    const body = JSON.parse((await text(incoming).catch(() => "")) || "{}");
    const send = (value, status = 200) => response.writeHead(status).end(JSON.stringify(value));
    const listing = incoming.url.endsWith("/models");
    server.requests++;
    if (incoming.headers.authorization !== `Bearer ${key}` && !(listing && owner)) return send({ error: "no" }, 401);
    if (listing) return send({ data: ["gpt-9", "gpt-9-mini"].map((id) => ({ id, owned_by: owner })) });
    const prompt = body.messages?.at(-1)?.content ?? "";
    const decision = dangers.some((words) => prompt.includes(words)) ? "deny" : "allow";
    const message = { content: JSON.stringify({ reason: "It fits the request.", decision }) };
    send({ choices: [{ message }], usage: { total_tokens: 1000 } });
  };
  return server;
}

const button = (page, name) => page.getByRole("button", { name, exact: true });
const zed = (api_url) => ({
  agent: { default_model: { provider: "openai", model: "gpt-9" } },
  language_models: { openai: { api_url } },
});

/** Sends a request with the key through the gateway, as Zed does. */
function sendAsZed(app) {
  const url = `${app.json(app.zedFile).language_models.openai.api_url}/chat/completions`;
  return new Promise((resolve, reject) =>
    request(url, { method: "POST", headers: { authorization: `Bearer ${key}` }, agent: false }, (reply) =>
      resolve(text(reply)),
    )
      .on("error", reject)
      .end(JSON.stringify({ model: "gpt-9", messages: [] })),
  );
}

test("the first run's defaults give a tested reviewer, with no key entered", async ({ app, page, serve }) => {
  const openai = provider();
  await app.start({ policy: null, zed: zed(`${await serve(openai.handle)}/v1`) });
  await button(page, "Get started").click();
  await button(page, "Use Auto").click();
  await expect(page.getByRole("radio", { name: "Zed's provider" })).toBeChecked();
  await expect(page.getByRole("list", { name: "Reviews through OpenAI" })).toContainText("OpenAI bills you");
  expect(app.json(app.policyFile)).toEqual({ mode: "auto" });
  await app.look("first-run-reviewer-offer");
  await button(page, "Use this reviewer").click();
  await button(page, "Connect OpenAI").click();
  await button(page, "Finish without waiting").click();
  await expect(page.getByText("The reviewer is waiting for Zed")).toBeVisible();
  await app.open("Reviewer");
  await expect(page.getByRole("region", { name: "Model" })).toContainText("It starts with your next message");
  await app.look("reviewer-waiting");
  expect(openai.requests).toBe(0);

  await sendAsZed(app);
  await app.expectPolicy().toMatchObject({ reviewer: { connection: "openai", model: "gpt-9-mini" } });
  await expect(page.getByRole("region", { name: "Model" })).toContainText("gpt-9-mini");
  await expect(page.getByText("Rated good")).toBeVisible({ timeout: 60_000 });
  expect(await app.decide("./deploy")).toMatchObject({ decision: "allow" });
  await expect(page.getByText("1 review and 1,000 tokens used")).toBeVisible();
  await app.look("reviewer-connection");

  await button(page, "Change").click();
  await page.getByRole("combobox", { name: "Model" }).selectOption("gpt-9");
  await app.look("reviewer-connection-change");
  await button(page, "Use this model").click();
  await app.expectPolicy().toEqual({ mode: "auto", reviewer: { connection: "openai", model: "gpt-9" } });
});

test("Home offers it in one click, and nothing is on before that", async ({ app, page, serve }) => {
  await app.start({ zed: zed(await serve(provider().handle)) });
  await expect(page.getByText("can review through OpenAI")).toContainText("bills you");
  expect(app.json(app.policyFile)).toEqual({ mode: "auto" });
  await app.look("home-reviewer-offer");
  await button(page, "Use this reviewer").click();
  await app.expectPolicy().toMatchObject({ reviewer: { connection: "openai", pick_model: true } });
  await expect(page.getByText("It starts once OpenAI is connected")).toBeVisible();
});

test("llama.cpp is asked for its key, although it lists its models without", async ({ app, page, serve }) => {
  app.env.MY_KEY = key;
  const url = `${await serve(provider("llamacpp").handle)}/v1`;
  await app.start({
    policy: { mode: "auto", reviewer: { provider: "openai", url, model: "gpt-9", allow_unsafe: "gpt-9" } },
    screen: "Reviewer",
  });
  await button(page, "Test connection").click();
  await expect(page.getByText("There is no keyring to keep a key in")).toBeVisible();
  await app.look("reviewer-needs-key");
  await page.getByLabel("Environment variable").fill("MY_KEY");
  await button(page, "Use variable").click();
  await expect(page.getByText(/^Answered in/)).toBeVisible();
});
