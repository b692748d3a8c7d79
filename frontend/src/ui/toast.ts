import { createContext } from "react";
import { messageOf } from "@/api";
import { createStore } from "./store";

export interface Toast {
  id: number;
  text: string;
  failed: boolean;
  undo?: () => Promise<unknown>;
}

export const toasts = createStore<Toast[]>([]);

let count = 0;

export function dismiss(id: number) {
  toasts.set(toasts.get().filter((shown) => shown.id !== id));
}

// Good news replaces the toast before it. An error stays until it is dismissed, and costs no earlier change its Undo.
function show(next: Omit<Toast, "id">) {
  const errors = toasts.get().filter((shown) => shown.failed && shown.text !== next.text);
  const undoable = toasts.get().filter((shown) => next.failed && shown.undo);
  toasts.set([...undoable, ...errors.slice(-1), { ...next, id: ++count }]);
}

/** Confirms that something was done, with Undo if it can be taken back. */
export function toast(text: string, undo?: () => Promise<unknown>) {
  show({ text, failed: false, undo });
}

toast.error = (cause: unknown) => show({ text: messageOf(cause), failed: true });

/** Waits for a button's work and tells its failure. A dialog tells it in place, since the toasts lie behind it. */
export const Attend = createContext((work: Promise<unknown>): Promise<unknown> => work.catch(toast.error));

/** Takes back the change that a toast offers to undo, if there is one. */
export async function undoSaved() {
  const latest = toasts.get().find((shown) => shown.undo);
  if (!latest?.undo) return;
  dismiss(latest.id);
  await latest.undo().then(() => toast("Undone."), toast.error);
}

/** The last unsaved step of the screen that is shown, with the last toast that came before it. */
let unsavedStep: { after: number; undo: () => void } | undefined;

/** Offers Ctrl+Z an unsaved step. Returns the way to withdraw it. */
export function offerUndo(undo: () => void) {
  const step = (unsavedStep = { after: count, undo });
  return () => {
    if (unsavedStep === step) unsavedStep = undefined;
  };
}

/** Takes back whichever came last: an unsaved step, or the change that a toast confirms. */
export function undoLatest() {
  const saved = toasts.get().find((shown) => shown.undo);
  return unsavedStep && unsavedStep.after >= (saved?.id ?? 0) ? unsavedStep.undo() : undoSaved();
}
