import { useLayoutEffect, useState, type RefObject } from "react";

/** Longer than it takes to notice a change and hold back a click. */
const settleMs = 600;

/**
 * Whether the element has stood still for a moment. It is false at first, after the layout has moved the element, and
 * after the window has come up, so that a click meant for whatever was there before answers nothing.
 */
export function useSteady(ref: RefObject<HTMLElement | null>): boolean {
  const [steady, setSteady] = useState(false);

  useLayoutEffect(() => {
    const element = ref.current;
    const page = element?.closest(".page-body");
    if (!element || !page) return;
    let timer: number | undefined;
    let place: number | undefined;

    const unsettle = () => {
      setSteady(false);
      clearTimeout(timer);
      timer = setTimeout(() => setSteady(true), settleMs);
    };
    // The distance from the top of the page's content, which scrolling leaves alone.
    const observer = new ResizeObserver(() => {
      const now = Math.round(element.getBoundingClientRect().top - page.getBoundingClientRect().top);
      if (now !== place) unsettle();
      place = now;
    });
    observer.observe(page);
    document.addEventListener("visibilitychange", unsettle);
    return () => {
      observer.disconnect();
      document.removeEventListener("visibilitychange", unsettle);
      clearTimeout(timer);
      setSteady(false);
    };
  }, [ref]);

  return steady;
}
