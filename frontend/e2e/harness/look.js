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
  // A toast waits while the pointer is on it, so its Undo outlasts these checks on a slow machine.
  const tellToasts = (type) =>
    page
      .locator(".toast")
      .evaluateAll((all, t) => all.forEach((e) => e.dispatchEvent(new PointerEvent(t, { bubbles: true }))), type);
  await tellToasts("pointerover");
  await expect(page.locator(".loading:visible")).toHaveCount(0);
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);

  await shot("light");
  expect.soft(await findings(page), `axe on ${name}, light`).toEqual([]);

  await page.emulateMedia({ colorScheme: "dark" });
  await shot("dark");
  const colours = { runOnly: ["color-contrast", "link-in-text-block"] };
  expect.soft(await findings(page, colours), `axe on ${name}, dark`).toEqual([]);
  await page.emulateMedia({ colorScheme: "light" });

  const size = page.viewportSize();
  await page.setViewportSize({ width: 900, height: 600 });
  await shot("small");
  expect.soft(await page.evaluate(overflowing), `${name} at 900x600`).toEqual([]);
  await page.setViewportSize(size);
  await tellToasts("pointerout");
}
