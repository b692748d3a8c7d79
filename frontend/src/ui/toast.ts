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

// Good news replaces the toast before it. An error stays until it is dismissed.
function show(next: Omit<Toast, "id">) {
  const errors = toasts.get().filter((shown) => shown.failed && shown.text !== next.text);
  toasts.set([...errors.slice(-1), { ...next, id: ++count }]);
}

/** Confirms that something was done, with Undo if it can be taken back. */
export function toast(text: string, undo?: () => Promise<unknown>) {
  show({ text, failed: false, undo });
}

toast.error = (cause: unknown) => show({ text: messageOf(cause), failed: true });
