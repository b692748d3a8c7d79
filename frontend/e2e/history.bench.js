// Times the History screen on 1,000,000 decisions, from the input to the frame that shows its result.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "./harness/index.js";

/** Runs in the page. Resolves to the milliseconds until a search or a scroll to the end has been drawn. */
async function timed(search) {
  const list = () => document.querySelector("[role=listbox]");
  const frame = () => new Promise(requestAnimationFrame);
  const before = search === undefined ? list().scrollHeight : list().textContent;
  const start = performance.now();
  if (search === undefined) {
    list().scrollTop = before;
    while (list().scrollHeight === before) await frame();
  } else {
    const field = document.querySelector("[role=search] input");
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, search);
    field.dispatchEvent(new Event("input", { bubbles: true }));
    while (list()?.textContent === before) await frame();
  }
  await frame();
  return performance.now() - start;
}

function report(name, times) {
  times.sort((a, b) => a - b);
  const [median, slowest] = [times[times.length >> 1], times.at(-1)].map(Math.round);
  console.log(`${name}: median ${median} ms, slowest ${slowest} ms of ${times.length}`);
}

test("history of a million decisions", async ({ app, page }) => {
  const database = join(app.home, ".local/share/chaperone/history.db");
  mkdirSync(dirname(database), { recursive: true });
  if (process.env.HISTORY) {
    copyFileSync(process.env.HISTORY, database); // one that BenchmarkRead has kept
  } else {
    const cwd = fileURLToPath(new URL("../../app/history", import.meta.url));
    execFileSync("go", ["test", "-run", "^$", "-bench", "Read/today", "-history", database], { cwd });
  }
  await app.start({ screen: "History" });
  await expect(page.getByText("1,000,000 decisions")).toBeVisible();
  await expect(page.getByRole("listbox")).toBeVisible();

  const scrolls = [];
  for (let i = 0; i < 50; i++) scrolls.push(await page.evaluate(timed));
  report("history, scrolling to the next 100 rows", scrolls);

  const searches = [];
  for (const search of ["widget", "abcd", "npm widget", "ticket 484000", "rg np", "terraform", "e fade", "git show"]) {
    searches.push(await page.evaluate(timed, search));
    await page.getByRole("textbox", { name: "Search" }).clear();
    await expect(page.getByRole("listbox")).toHaveAttribute("aria-busy", "false");
  }
  report("history, searching", searches);
});
