import { createContext } from "react";
import { messageOf } from "@/api";
import { createStore } from "./store";
import { forgetUndo, inTurn, nextUndo, rememberUndo, type Undoable } from "./undo";

export interface Toast {
  id: number;
  text: string;
  failed: boolean;
  /** The change that it confirms, or that could not be undone. */
  change?: Undoable;
}

export const toasts = createStore<Toast[]>([]);

let count = 0;

export function dismiss(id: number) {
  toasts.set(toasts.get().filter((shown) => shown.id !== id));
}

// Good news replaces the toast before it. An error stays until it is dismissed, and leaves an offer of Undo in place.
function show(next: Omit<Toast, "id">) {
  const errors = toasts.get().filter((shown) => shown.failed && shown.text !== next.text);
  const undoable = toasts.get().filter((shown) => next.failed && !shown.failed && shown.change);
  toasts.set([...undoable, ...errors.slice(-1), { ...next, id: ++count }]);
}

/** Confirms that something was done. With `undo` it can be taken back, also after the toast has gone. */
export function toast(text: string, undo?: () => Promise<unknown>) {
  show({ text, failed: false, change: undo && rememberUndo(text, undo) });
}

toast.error = (cause: unknown) => show({ text: messageOf(cause), failed: true });

/** Waits for a button's work and tells its failure. A dialog tells it in place, since the toasts lie behind it. */
export const Attend = createContext((work: Promise<unknown>): Promise<unknown> => work.catch(toast.error));

// A change that fails leaves the list too, or it would bar the way to those before it. Its toast offers another try.
async function takeBack(change: Undoable | undefined) {
  if (!change) return;
  toasts.set(toasts.get().filter((shown) => shown.change !== change));
  try {
    await change.undo();
    toast(`Undone: “${change.text}”`);
  } catch (cause) {
    show({ text: `Not undone: “${change.text}” ${messageOf(cause)}`, failed: true, change });
  }
  forgetUndo(change);
}

/** Takes back the change of a toast, unless that has happened meanwhile. */
export const undoToast = (id: number) => inTurn(() => takeBack(toasts.get().find((shown) => shown.id === id)?.change));

/** Takes back the latest change that is left. */
export const undoLatest = () => inTurn(() => takeBack(nextUndo()));
