import { useEffect, useEffectEvent, type ReactNode } from "react";
import { classes } from "./layout";
import { createStore } from "./store";

export type ScreenId =
  "home" | "modes" | "rules" | "places" | "reviewer" | "connections" | "history" | "threads" | "settings" | "first-run";

export type Params = Record<string, string>;

/** It has no screen until the first navigation. */
export const route = createStore<{ screen?: ScreenId; params?: Params }>({});

/** Shows a screen. The one that is left keeps its state, unsaved edits included. */
export function navigate(screen: ScreenId, params?: Params) {
  route.set({ screen, params });
}

/** Calls `arrive` each time that a link with parameters leads to the screen. */
export function useArrival(screen: ScreenId, arrive: (params: Params) => void) {
  const current = route.useValue();
  const onArrival = useEffectEvent(arrive);
  useEffect(() => {
    if (current.screen === screen && current.params) onArrival(current.params);
  }, [current, screen]);
}

/** A link to another screen. With `button` it looks like a small button. */
export function Link(props: { to: ScreenId; params?: Params; button?: boolean | "primary"; children: ReactNode }) {
  const look = props.button === "primary" ? "button button-primary" : "button button-secondary button-small";
  return (
    <a
      href={`#${props.to}`}
      className={classes(props.button && look)}
      draggable={false}
      onClick={(event) => {
        event.preventDefault();
        navigate(props.to, props.params);
      }}
    >
      {props.children}
    </a>
  );
}

export const unsaved = createStore<Partial<Record<ScreenId, boolean>>>({});

/** Marks the screen in the sidebar while it has unsaved edits, and has Quit warn of them. */
export function useUnsaved(screen: ScreenId, dirty: boolean) {
  useEffect(() => unsaved.set({ ...unsaved.get(), [screen]: dirty }), [screen, dirty]);
}
