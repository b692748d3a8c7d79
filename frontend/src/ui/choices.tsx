import { Circle, CircleCheck, type LucideIcon } from "lucide-react";
import { useId, type KeyboardEvent, type ReactNode } from "react";
import type { Option } from "./fields";
import { classes, type Tone } from "./layout";
import "./choices.css";

interface Choosing<T extends string, Extra> {
  label: string;
  value: T;
  options: (Option<T> & { icon?: LucideIcon } & Extra)[];
  onChange: (value: T) => void;
}

const arrows: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** Moves the focus among a group's buttons by arrow, Home and End, and returns the button that it reached. */
function rove(event: KeyboardEvent<HTMLElement>): HTMLElement | undefined {
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>(":scope > button:enabled")];
  const step = arrows[event.key];
  const index = step ? buttons.indexOf(event.target as HTMLElement) + step : { Home: 0, End: -1 }[event.key];
  if (index === undefined) return;
  event.preventDefault();
  const next = buttons.at(index % buttons.length);
  next?.focus();
  return next;
}

/**
 * The wiring of one radio button. Arrows only move the focus and Space chooses, because a choice may be saved at
 * once, and passing over an option must not put it in force.
 */
function radio<T extends string>({ value, options, onChange }: Choosing<T, unknown>, option: Option<T>) {
  const enabled = options.filter((o) => !o.disabled);
  const stop = enabled.find((o) => o.value === value) ?? enabled[0];
  return {
    type: "button",
    role: "radio",
    "aria-checked": option.value === value,
    disabled: option.disabled,
    tabIndex: option.value === stop?.value ? 0 : -1,
    onClick: () => option.value === value || onChange(option.value),
  } as const;
}

/** A few short options side by side. With `fill` they share the whole width. */
export function Segmented<T extends string>(props: Choosing<T, { tone?: Tone }> & { fill?: boolean }) {
  return (
    <div
      className={classes("segmented", props.fill && "segmented-fill")}
      role="radiogroup"
      aria-label={props.label}
      onKeyDown={rove}
    >
      {props.options.map((option) => (
        <button key={option.value} data-tone={option.tone} {...radio(props, option)}>
          {option.icon && <option.icon />}
          {option.label}
        </button>
      ))}
    </div>
  );
}

/** Options that each need a sentence, as cards of at least `min` pixels. */
export function ChoiceCards<T extends string>(
  props: Choosing<T, { description?: ReactNode; badge?: ReactNode }> & { min?: number },
) {
  const id = useId();
  const gridTemplateColumns = `repeat(auto-fit, minmax(min(${props.min ?? 240}px, 100%), 1fr))`;
  return (
    <div
      className="choices"
      style={{ gridTemplateColumns }}
      role="radiogroup"
      aria-label={props.label}
      onKeyDown={rove}
    >
      {props.options.map((option, i) => (
        <button key={option.value} aria-label={option.label} aria-describedby={`${id}-${i}`} {...radio(props, option)}>
          <span className="choice-title">
            {option.icon && <option.icon />}
            {option.label}
            {option.badge}
            {option.value === props.value ? (
              <CircleCheck className="choice-mark" />
            ) : (
              <Circle className="choice-mark" />
            )}
          </span>
          <span id={`${id}-${i}`} className="muted small">
            {option.description}
          </span>
        </button>
      ))}
    </div>
  );
}

/** Tabs over one panel, which shows `children`. With `fill` the panel takes the rest of a filled Page. */
export function Tabs<T extends string>(
  props: Choosing<T, { count?: number }> & { fill?: boolean; children: ReactNode },
) {
  const id = useId();
  const current = props.options.findIndex((option) => option.value === props.value);
  return (
    <div className={classes("tabs", props.fill && "tabs-fill")}>
      <div role="tablist" aria-label={props.label} onKeyDown={(event) => rove(event)?.click()}>
        {props.options.map((option, i) => (
          <button
            key={option.value}
            id={`${id}-${i}`}
            type="button"
            role="tab"
            aria-selected={i === current}
            aria-controls={id}
            disabled={option.disabled}
            tabIndex={i === current ? 0 : -1}
            onClick={() => props.onChange(option.value)}
          >
            {option.icon && <option.icon />}
            {option.label}
            {!!option.count && <span className="tab-count">{option.count}</span>}
          </button>
        ))}
      </div>
      <div id={id} role="tabpanel" aria-labelledby={`${id}-${current}`}>
        {props.children}
      </div>
    </div>
  );
}
