import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  for (const name of ["chromium", "chromium-browser", "google-chrome"]) {
    for (const folder of folders) {
      try {
        accessSync(join(folder, name), constants.X_OK);
        return join(folder, name);
      } catch {
        continue;
      }
    }
  }
  throw new Error("The journeys need Chromium: install it, or set CHROMIUM to its path.");
}

// The journeys run in a zone where it is about noon, so that no day ends during one. Workers and backends inherit it.
if (!process.env.TEST_WORKER_INDEX) {
  const hours = new Date().getUTCHours() - 12;
  process.env.TZ = `Etc/GMT${hours < 0 ? "" : "+"}${hours}`;
}

export default defineConfig({
  testDir: "e2e",
  globalSetup: "./e2e/harness/build.js",
  projects: [
    { name: "journeys", testMatch: "*.spec.js" },
    { name: "bench", testMatch: "*.bench.js", timeout: 600_000 },
  ],
  workers: 1,
  // The limits only catch a hang. A busy machine must never reach them.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  forbidOnly: !!process.env.CI,
  reporter: "list",
  use: {
    viewport: { width: 1120, height: 760 },
    locale: "en-US",
    timezoneId: process.env.TZ,
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? findChromium(),
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
