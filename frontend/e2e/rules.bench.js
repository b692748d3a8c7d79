import { expect, test } from "./harness/index.js";

test("the tester's answer with 1,000 rules", async ({ app, page }) => {
  const rules = (pattern) => Array.from({ length: 250 }, (_, i) => ({ pattern: pattern.replace("N", i) }));
  const terminal = {
    always_allow: [...rules("^toolN\\s+run(\\s|$)"), ...rules("^(git|go)\\s+taskN\\b")],
    always_confirm: rules("\\bdeployN\\b"),
    always_deny: rules("(secret|token)N.*\\.json$"),
  };
  await app.start({ zed: { agent: { tool_permissions: { tools: { terminal } } } } });
  await app.decide({ tool: "read_file", input: { path: "README.md" } });
  await app.open("Rules");
  await expect(page.getByRole("button", { name: "Show all 500" })).toBeVisible();
  await page
    .getByRole("button", { name: /^Remove / })
    .first()
    .click();
  await expect(page.getByText("1 unsaved change")).toBeVisible();
  await page.getByRole("textbox", { name: "Command" }).focus();

  // From the keystroke until the page holds the answer for it.
  await page.evaluate(() => {
    window.times = [];
    document.addEventListener("input", ({ target, timeStamp }) => {
      const region = target.closest("section");
      const observer = new MutationObserver(() => {
        if (!region.querySelector('[aria-busy="false"] [aria-label="Verdict"]')) return;
        window.times.push(performance.now() - timeStamp);
        observer.disconnect();
      });
      observer.observe(region, { subtree: true, attributes: true, childList: true });
    });
  });
  const typed = [..."git status && tool7 run --fast | tail -40 > out.txt; deploy12 now"];
  for (const [i, key] of typed.entries()) {
    await page.keyboard.type(key);
    await page.waitForFunction((count) => window.times.length > count, i);
  }
  const times = (await page.evaluate(() => window.times)).sort((a, b) => a - b);
  const at = (share) => times[Math.floor(share * (times.length - 1))].toFixed(1);
  console.log(`tester, 1,000 rules: median ${at(0.5)} ms, p95 ${at(0.95)} ms, over ${times.length} keystrokes`);
});
