import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const path = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

export const dist = path("dist");
export const bin = path("../bin/e2e");

/** Builds the pages and the Go backend that the journeys run against. NO_BUILD=1 reuses the last build. */
export default function build() {
  if (process.env.NO_BUILD) return;
  const run = (program, ...args) => execFileSync(program, args, { cwd: path(""), stdio: "inherit" });
  run("npm", "run", "--silent", "build");
  run("go", "build", "-o", `${bin}/`, "../app/testing/testhost");
}
