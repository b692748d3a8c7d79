import { Check } from "lucide-react";
import { useLayoutEffect, useRef, useState, type KeyboardEvent, type RefObject } from "react";
import { api, type effect, type engine, type screens } from "@/api";
import { classes, kinds, modeTitle, save, verdicts } from "@/ui";
import type { Stop } from "./ModeTable";
import styles from "./Modes.module.css";

export const verdictOrder: engine.Verdict[] = ["allow", "review", "ask", "deny"];

interface Cell {
  mode: screens.ModeRow;
  kind: effect.Kind;
}

/** One cell. A click opens the four answers, as cycling through them would put each in force on the way. */
export function CellMenu({ mode, kind, ...stop }: Cell & Stop) {
  const button = useRef<HTMLButtonElement>(null);
  const [open, setOpen] = useState(false);
  const verdict = mode.cells[kind] ?? "deny";
  const shipped = mode.shipped[kind];
  const { icon: Icon, label } = verdicts[verdict];

  function close(choice?: engine.Verdict) {
    setOpen(false);
    button.current?.focus();
    if (choice && choice !== verdict) save(api.modes.setCell(mode.name, kind, choice));
  }

  return (
    <>
      <button
        ref={button}
        className={classes(styles.cell, shipped && styles.changed)}
        data-tone={mode.locked ? "neutral" : verdict}
        aria-label={`${modeTitle(mode.name)}, ${kinds[kind].label}: ${label}${shipped ? ", changed" : ""}`}
        aria-haspopup="menu"
        aria-expanded={open}
        aria-disabled={mode.locked}
        // WebKit on macOS gives a clicked button no focus, and an open menu must not lose its own before the click.
        onMouseDown={(event) => event.preventDefault()}
        onClick={() => (open || mode.locked ? close() : setOpen(true))}
        {...stop}
      >
        <Icon />
        {label}
      </button>
      {open && <Menu {...{ mode, kind, verdict, close }} anchor={button} onLeave={() => setOpen(false)} />}
    </>
  );
}

interface MenuProps extends Cell {
  verdict: engine.Verdict;
  anchor: RefObject<HTMLElement | null>;
  close: (choice?: engine.Verdict) => void;
  onLeave: () => void;
}

function Menu({ mode, kind, verdict, anchor, close, onLeave }: MenuProps) {
  const menu = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const element = menu.current;
    if (!element) return;
    const place = () => {
      const cell = anchor.current?.getBoundingClientRect();
      if (!cell) return;
      const fitsBelow = cell.bottom + element.offsetHeight + 12 < innerHeight;
      element.style.top = `${fitsBelow ? cell.bottom + 4 : Math.max(8, cell.top - element.offsetHeight - 4)}px`;
      element.style.left = `${Math.min(cell.left, innerWidth - element.offsetWidth - 12)}px`;
    };
    place();
    element.querySelector<HTMLElement>("[aria-checked=true]")?.focus({ preventScroll: true });
    addEventListener("scroll", place, true);
    addEventListener("resize", place);
    return () => {
      removeEventListener("scroll", place, true);
      removeEventListener("resize", place);
    };
  }, [anchor]);

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const items = [...event.currentTarget.querySelectorAll("button")];
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) items.at((items.indexOf(event.target as HTMLButtonElement) + step) % items.length)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") close();
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={menu}
      className={styles.menu}
      role="menu"
      aria-label={`${kinds[kind].label} in ${modeTitle(mode.name)}`}
      onKeyDown={onKeyDown}
      onMouseDown={(event) => event.preventDefault()}
      onBlur={(event) => event.currentTarget.contains(event.relatedTarget) || onLeave()}
    >
      <p aria-hidden>{kinds[kind].meaning}</p>
      {verdictOrder.map((choice) => {
        const { icon: Icon, label, meaning } = verdicts[choice];
        const silenced = choice === "ask" && mode.never_asks;
        return (
          <button
            key={choice}
            role="menuitemradio"
            aria-checked={choice === verdict}
            tabIndex={-1}
            data-tone={choice}
            onClick={() => close(choice)}
          >
            <Icon className="toned" />
            <strong>{label}</strong>
            <span className="muted small grow">
              {silenced ? "Is refused in this mode" : meaning}
              {choice === mode.shipped[kind] && " (original)"}
            </span>
            {choice === verdict && <Check />}
          </button>
        );
      })}
    </div>
  );
}
