import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { bin } from "./build.js";

/** The real service and screens in a child process. Calls travel on its standard streams, so it opens no port. */
export class Backend {
  #child;
  #pending = new Map();
  #calls = 0;
  log = "";
  /** Resolves once no change is being applied or undone. */
  settled = Promise.resolve();

  constructor(env, onHint, program = join(bin, "testhost")) {
    this.#child = spawn(program, [], { env, cwd: env.HOME });
    this.exited = once(this.#child, "close").then(() => {
      for (const { reject } of this.#pending.values()) reject(new Error(`The backend has stopped. ${this.log}`));
    });
    this.#child.stdin.on("error", () => {}); // a late call finds the pipe closed
    this.#child.stderr.on("data", (text) => (this.log += text));
    createInterface({ input: this.#child.stdout }).on("line", (line) => {
      const { id, result, error, hint } = JSON.parse(line);
      if (hint) return onHint(hint);
      const { resolve, reject } = this.#pending.get(id);
      this.#pending.delete(id);
      if (error) reject(new Error(error));
      else resolve(result);
    });
  }

  /**
   * Sends a call as the page does: JSON text in, JSON text out. A change reaches the disk before it is in force, and
   * on a slow disk long before. Calls wait for it, so that a journey which has seen a change can rely on all of it.
   */
  send(id, key, args) {
    const result = this.settled.then(() => this.#write(id, key, args));
    if (key.startsWith("Edits.")) this.settled = result.catch(() => {});
    return result;
  }

  #write(id, key, args) {
    this.#child.stdin.write(`${JSON.stringify({ id, key, args })}\n`);
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
  }

  cancel(id) {
    this.settled.then(() => this.#child.stdin.write(`${JSON.stringify({ id, cancel: true })}\n`));
  }

  async call(key, ...args) {
    return JSON.parse(await this.send(`test/${++this.#calls}`, key, JSON.stringify(args)));
  }

  async stop() {
    this.#child.stdin.end();
    await this.exited;
  }
}
