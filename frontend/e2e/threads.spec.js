import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "./harness/index.js";

/** Plays an external agent: asks over the real socket, runs what is allowed, and says that it is over. */
async function step(app, session, words, command, run = command) {
  const socketPath = await app.call("Test.Socket");
  const post = (path, body) =>
    new Promise((resolve, reject) => {
      request({ socketPath, method: "POST", path, agent: false }, (reply) => resolve(text(reply)))
        .on("error", reject)
        .end(JSON.stringify(body));
    });
  const token = randomUUID();
  const calls = [{ tool: "terminal", input: { command } }];
  const body = { agent: "claude", session, key: "key", words, token, workspace: [app.project], calls };
  if (!(await post("/v1/agent/step", body)).includes('"runs":true')) return;
  execFileSync("sh", ["-c", run], { cwd: app.project, env: app.env });
  await post("/v1/agent/ran", { token, ran: true });
  // This waits until the step's changes are recorded.
  await app.call("Threads.Timeline", (await app.call("Threads.List"))[0].id, 1);
}

test("a thread shows what each step changed, and a step, a file or all of it is undone", async ({ app, page }) => {
  const file = (name) => join(app.project, name);
  const cart = "export function total(items) {\n  return sum(items);\n}\n";
  app.write(file("src/cart.js"), cart);
  app.write(file("data/orders.csv"), "id,total\n1,20\n");
  app.write(file("notes.md"), "Ideas\n");
  app.write(file(".env"), "TOKEN=fake-token-for-a-test\n");
  await app.start({ policy: { mode: "bypass", bypass_enabled: true }, zed: {}, screen: "Threads" });
  await expect(page.getByText("No threads yet")).toBeVisible();
  await app.look("threads-empty");

  const words = ["Add tax to the <b>cart</b> total"];
  await step(app, "tax", words, "cat src/cart.js");
  await step(app, "tax", words, "sed -i 's/sum(items)/sum(items) * 1.2 <img src=x>/' src/cart.js");
  await step(app, "tax", words, "cat .env");
  words.push("Now clean up and push");
  await step(app, "tax", words, "./clean.sh && git push", "rm -r data .env; echo Cleaned > notes.md");
  await step(app, "other", ["Explain the README"], "cat README.md");

  const threads = page.getByRole("list", { name: "Threads" }).getByRole("button");
  const timeline = page.getByRole("region", { name: "Timeline" });
  const entry = (id) => timeline.getByRole("listitem", { name: `Step ${id}` });
  await expect(threads).toHaveText([/Explain the README/, /Add tax to the <b>cart<\/b> total.*4 calls/]);
  await expect(timeline).toContainText(/<b>cart<\/b>.*cat src.*sed -i.*Denied.*cat \.env.*Now clean up.*clean\.sh/);
  await entry(1).getByRole("button", { name: "Changed src/cart.js" }).click();
  await expect(entry(1).getByRole("group", { name: "Changes to src/cart.js" })).toContainText("* 1.2 <img src=x>;");
  await expect(entry(2).getByRole("listitem")).toHaveText([/\.env.*Cannot be undone/, /orders\.csv/, /notes\.md/]);
  await app.look("threads");

  // The user has edited a file since.
  app.write(file("notes.md"), "Mine\n");
  await entry(2).getByRole("button", { name: "Undo this step" }).click();
  const dialog = page.getByRole("dialog");
  const confirm = dialog.getByRole("button", { name: "Undo", exact: true });
  await expect(dialog).toContainText(/Leave\.envIt is a secret.*Stop atnotes\.md.*What was pushed/);
  await expect(confirm).toBeDisabled();
  await app.look("threads-undo");
  await dialog.getByRole("radio", { name: "Leave them as they are" }).click();
  await confirm.click();
  await expect(entry(3)).toContainText("You undid changes from step 2");
  expect([app.read(file("data/orders.csv")), app.read(file("notes.md"))]).toEqual(["id,total\n1,20\n", "Mine\n"]);

  await app.messages.getByRole("button", { name: "Undo" }).click();
  await expect(entry(4)).toBeVisible();
  expect(app.read(file("data/orders.csv"))).toBeUndefined();

  await entry(2).getByRole("button", { name: "Undo data/orders.csv" }).click();
  await confirm.click();
  await expect(entry(5)).toContainText("data/orders.csv");

  await entry(1).getByRole("button", { name: "Undo everything from here" }).click();
  await dialog.getByRole("radio", { name: "Undo them too" }).click();
  await confirm.click();
  await expect(entry(1).getByRole("button", { name: "Undo this step" })).toHaveCount(0);
  expect([app.read(file("src/cart.js")), app.read(file("notes.md"))]).toEqual([cart, "Ideas\n"]);

  await page.getByRole("button", { name: "Restore points" }).click();
  await expect(dialog).toContainText("14 days");
  await app.look("threads-store");
  await dialog.getByRole("button", { name: "Delete all…" }).click();
  await dialog.getByRole("button", { name: "Delete all", exact: true }).click();
  await expect(timeline.getByRole("list", { name: "Files" })).toHaveCount(0);
  await threads.first().click();
  await expect(timeline).toContainText("cat README.md");
});
