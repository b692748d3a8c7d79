import { expect } from "@playwright/test";
import axe from "axe-core";

async function findings(page, options) {
  const { violations } = await page.evaluate((o) => window.axe.run(document, o), {
    resultTypes: ["violations"],
    ...options,
  });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 200)}\n${node.failureSummary}`));
}

/** What scrolls sideways, or is cut off at the right, though nobody meant it to. */
function overflowing() {
  return [...document.querySelectorAll("html, main, .page-scroll, .dialog-body, .card")]
    .filter((element) => element.checkVisibility() && element.scrollWidth > element.clientWidth + 1)
    .map((element) => `${element.className || element.tagName}: ${element.textContent.slice(0, 60)}`);
}

/**
 * Checks what is on screen: no serious axe finding in light or dark, and nothing too wide at 900x600.
 * With SHOTS=1 it saves the three views as test-results/shots/NAME-{light,dark,small}.png.
 */
export async function look(page, name) {
  const shot = (view) => process.env.SHOTS && page.screenshot({ path: `test-results/shots/${name}-${view}.png` });
  // The page may change in the middle of a check. A real finding is still there at the next one.
  const expectNone = (check, message) =>
    expect.configure({ soft: true }).poll(check, { message, timeout: 60_000 }).toEqual([]);
  await expect(page.locator(".loading:visible")).toHaveCount(0);
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);

  await shot("light");
  await expectNone(() => findings(page), `axe on ${name}, light`);

  await page.emulateMedia({ colorScheme: "dark" });
  await shot("dark");
  const colours = { runOnly: ["color-contrast", "link-in-text-block"] };
  await expectNone(() => findings(page, colours), `axe on ${name}, dark`);
  await page.emulateMedia({ colorScheme: "light" });

  const size = page.viewportSize();
  await page.setViewportSize({ width: 900, height: 600 });
  await shot("small");
  await expectNone(() => page.evaluate(overflowing), `${name} at 900x600`);
  await page.setViewportSize(size);
}
