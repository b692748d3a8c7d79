import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { request } from "node:http";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { expect } from "@playwright/test";
import { parse } from "jsonc-parser";
import { Backend } from "./backend.js";
import { look } from "./look.js";

/** Milliseconds by which each answer reaches the page late. A journey that fails with LAG=300 can fail on a busy machine. */
const lag = Number(process.env.LAG);

/** Stands in for what Wails gives the page. */
function wailsRuntime() {
  const listeners = new Set();
  window.callsInFlight = 0;
  const Call = async (...args) => {
    window.callsInFlight++;
    const { result, error } = await window.backendCall(...args).finally(() => window.callsInFlight--);
    if (error) throw error;
    return result;
  };
  window.go = { bridge: { Bridge: { Call, Cancel: (id) => window.backendCancel(id) } } };
  window.runtime = { EventsOn: (_, listener) => (listeners.add(listener), () => listeners.delete(listener)) };
  window.hint = (topic) => [...listeners].forEach((listener) => listener(topic));
}

/** A toast leaves after ten seconds, and a busy machine may take longer to reach its Undo. No other timer is as long. */
function keepToasts() {
  const start = window.setInterval;
  window.setInterval = (run, ms) => start(run, ms >= 10_000 ? 3_600_000 : ms);
}

/** Chaperone in a scratch home, with its window in `page`. */
export class App {
  #url;
  #backend;
  #zeds = [];
  /** A copy of the backend to run in its place. Set it before start. */
  program;

  constructor(page, url) {
    this.page = page;
    this.#url = url;
    // Not in the temp folder, where the engine takes every file for scratch.
    const scratch = join(homedir(), ".cache", "chaperone-tests");
    fs.mkdirSync(scratch, { recursive: true });
    this.home = fs.realpathSync(fs.mkdtempSync(join(scratch, "home-")));
    this.policyFile = join(this.home, ".config/chaperone/policy.json");
    this.zedFile = join(this.home, ".config/zed/settings.json");
    this.zedGlobalFile = join(this.home, ".config/zed/global_settings.json");
    /** The backend's whole environment. Change it before start. */
    this.env = {
      HOME: this.home,
      PATH: process.env.PATH,
      TZ: process.env.TZ,
      XDG_RUNTIME_DIR: join(this.home, "run"),
      // Neither the user's desktop nor their Ollama is to be found.
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(this.home, "no-bus")}`,
      OLLAMA_HOST: url,
    };
    fs.mkdirSync(this.env.XDG_RUNTIME_DIR, { mode: 0o700 });
    this.project = this.repository("shop");
  }

  /** Makes a git repository in the scratch home, with the files committed, and returns its path. */
  repository(name, files = { "README.md": "# Shop\n" }) {
    const root = join(this.home, name);
    for (const [file, content] of Object.entries(files)) this.write(join(root, file), content);
    this.git(root, "init", "-q", "-b", "main");
    this.git(root, "add", ".");
    this.git(root, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Start");
    return root;
  }

  git(cwd, ...args) {
    return execFileSync("git", args, { cwd, env: this.env, encoding: "utf8" });
  }

  /** Writes text as it is, and anything else as JSON. The file appears whole, as when an editor saves it. */
  write(path, content) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(`${path}.new`, typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`);
    fs.renameSync(`${path}.new`, path);
  }

  /** A file's text, or undefined if there is none. */
  read(path) {
    return fs.existsSync(path) ? fs.readFileSync(path, "utf8") : undefined;
  }

  /** A file's JSON, comments allowed. */
  json(path) {
    return parse(this.read(path) ?? "{}", [], { allowTrailingComma: true });
  }

  /** Waits for the policy on disk and in force: `await app.expectPolicy().toEqual({ mode: "auto" })`. */
  expectPolicy() {
    return expect.poll(async () => {
      const policy = this.json(this.policyFile);
      await this.#backend.settled;
      return policy;
    });
  }

  /** Writes the policy (null for none, as at first run) and Zed's settings, then starts and opens `screen`. */
  async start({ policy = { mode: "auto" }, zed, screen, toastsLeave = false } = {}) {
    if (policy !== null) this.write(this.policyFile, policy);
    if (zed !== undefined) this.write(this.zedFile, zed);
    const { page } = this;
    // A hint for a page that is loading or closed is lost, as it is in the real window.
    const hint = (topic) => page.evaluate((t) => window.hint(t), topic).catch(() => {});
    this.#backend = new Backend(this.env, hint, this.program);
    await page.exposeFunction("backendCancel", (id) => this.#backend.cancel(id));
    await page.exposeFunction("backendCall", (...args) =>
      this.#backend
        .send(...args)
        .then(
          (result) => ({ result }),
          (cause) => ({ error: cause.message }),
        )
        .then((answer) => (lag ? delay(lag, answer) : answer)),
    );
    await page.addInitScript(wailsRuntime);
    if (!toastsLeave) await page.addInitScript(keepToasts);
    await page.goto(this.#url);
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    await this.#loaded();
    if (screen) await this.open(screen);
  }

  /** Starts a process that Chaperone takes for a Zed which follows the settings files as they are now. */
  async runZed() {
    const script = join(import.meta.dirname, "zed.js");
    const child = spawn(process.execPath, [script, this.zedFile, this.zedGlobalFile], { env: this.env });
    const closed = once(child, "close");
    await once(child.stdout, "data");
    const zed = { quit: () => (child.kill(), closed) };
    this.#zeds.push(zed);
    return zed;
  }

  /** Goes to a screen by its name in the sidebar. */
  async open(screen) {
    await this.page.getByRole("navigation", { name: "Screens" }).getByRole("button", { name: screen }).click();
    await expect(this.page.getByRole("heading", { level: 1, name: screen })).toBeVisible();
    await this.#loaded();
  }

  /**
   * Waits until the screen has all its answers. A late one can move a button in the middle of a click. And screens stay
   * mounted, so one that is left half loaded would give a locator a second match in only some runs.
   */
  #loaded() {
    return this.page.evaluate(async () => {
      for (let quietFrames = 0; quietFrames < 3; quietFrames = window.callsInFlight ? 0 : quietFrames + 1) {
        await new Promise(requestAnimationFrame);
      }
    });
  }

  /** Calls a bound Go method, such as "Home.View", or one of the test host's own, such as "Test.Record". */
  call(key, ...args) {
    return this.#backend.call(key, ...args);
  }

  /**
   * Asks over the real socket, as any tool would, and resolves to the answer. A string is a terminal command.
   * Keep the promise unawaited while the call waits for a click.
   */
  decide(call, fields = {}) {
    const body = { workspace: [this.project], ...terminal(call), ...fields };
    const answer = this.call("Test.Socket").then(
      (socketPath) =>
        new Promise((resolve, reject) => {
          const options = { socketPath, method: "POST", path: "/v1/decide", agent: false };
          request({ ...options, headers: { "content-type": "application/json" } }, (reply) => resolve(json(reply)))
            .on("error", reject)
            .end(JSON.stringify(body));
        }),
    );
    answer.catch(() => {}); // a call may still be waiting when the test ends
    return answer;
  }

  /** Like decide, but as the gateway asks: in a thread, and with Zed's prompt on offer. Resolves to a gate.Result. */
  decideInThread(thread, call, fields = {}) {
    const answer = this.call("Test.Decide", thread, { workspace: [this.project], ...terminal(call), ...fields });
    answer.catch(() => {});
    return answer;
  }

  /** Posts JSON to the gateway as Zed does, and resolves to the reply's JSON. Fetch would pass for a browser. */
  post(url, body) {
    return new Promise((resolve, reject) => {
      const options = { method: "POST", headers: { "content-type": "application/json" }, agent: false };
      request(url, options, (reply) => resolve(json(reply)))
        .on("error", reject)
        .end(JSON.stringify(body));
    });
  }

  /** The card of a waiting ask that shows the text. */
  ask(text) {
    return this.page.locator("article:not([data-ended])").filter({ hasText: text });
  }

  /** Presses a button of an ask until that has an effect. Its buttons rest for a moment whenever they have moved. */
  async answer(text, name) {
    const button = this.ask(text).getByRole("button", { name, exact: true });
    const done = async () => (await this.page.getByRole("dialog").isVisible()) || !(await button.isVisible());
    await expect(this.page.getByRole("dialog")).toHaveCount(0);
    await expect(button).toBeVisible();
    await expect(async () => {
      if (!(await done())) await button.click({ timeout: 10_000 });
      await expect.poll(done, { timeout: 2000 }).toBe(true);
    }).toPass();
  }

  /** Sets what the next folder, file or save dialog returns. Unset, a dialog is cancelled. */
  willPick(path) {
    return this.call("Test.WillPick", path);
  }

  /** What the window asked of the desktop so far, such as "open https://…", "copy …", "hide" and "quit". */
  desktop() {
    return this.call("Test.Desktop");
  }

  /** The toasts. */
  get messages() {
    return this.page.getByRole("region", { name: "Messages" });
  }

  /** Presses Tab until the element has the focus, which shows that the keyboard reaches it. */
  async tabTo(locator) {
    for (let presses = 0; presses < 150; presses++) {
      if (await locator.evaluate((element) => element === document.activeElement)) return;
      await this.page.keyboard.press("Tab");
    }
    throw new Error(`Tab never reaches ${locator}`);
  }

  look(name) {
    return look(this.page, name);
  }

  /** Returns what the backend logged. */
  async stop() {
    await this.page.close();
    await this.#backend?.stop();
    await Promise.all(this.#zeds.map((zed) => zed.quit()));
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
    return this.#backend?.log;
  }
}

const terminal = (call) => (typeof call === "string" ? { tool: "terminal", input: { command: call } } : call);
