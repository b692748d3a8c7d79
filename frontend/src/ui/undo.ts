// What Undo can take back. There is one list for the whole window, and it lasts until Chaperone quits.
import { createStore } from "./store";

export interface Undoable {
  /** The sentence that confirmed the change. */
  text: string;
  undo: () => unknown;
}

/** Fewer than the proposals that Go keeps, so that none of these has been forgotten there. */
const kept = 50;

/** `saved` is oldest first. `unsaved` is the last step of a draft on the screen that is shown, and comes after `after`. */
const changes = createStore<{ saved: Undoable[]; unsaved?: { step: Undoable; after: Undoable[] } }>({ saved: [] });

function next({ saved, unsaved }: ReturnType<typeof changes.get>): Undoable | undefined {
  const latest = saved.at(-1);
  return unsaved && (!latest || unsaved.after.includes(latest)) ? unsaved.step : latest;
}

/** Whichever came last: an unsaved step, or a saved change. */
export const nextUndo = () => next(changes.get());
export const useNextUndo = () => next(changes.useValue());

/** Adds a change that has been made. Screens do so through `commit`, `perform` or `toast`. */
export function rememberUndo(text: string, undo: () => unknown): Undoable {
  const change = { text, undo };
  changes.set({ ...changes.get(), saved: [...changes.get().saved, change].slice(-kept) });
  return change;
}

export function forgetUndo(change: Undoable) {
  changes.set({ ...changes.get(), saved: changes.get().saved.filter((other) => other !== change) });
}

/** Offers Undo an unsaved step. Returns the way to withdraw it. */
export function offerUndo(undo: () => void) {
  const unsaved = { step: { text: "The last unsaved edit.", undo }, after: changes.get().saved };
  changes.set({ ...changes.get(), unsaved });
  return () => {
    if (changes.get().unsaved === unsaved) changes.set({ saved: changes.get().saved });
  };
}

let underWay: Promise<unknown> = Promise.resolve();

/** Makes Undo wait for work that ends in `rememberUndo`. A quick Ctrl+Z would otherwise take back the change before it. */
export function holdUndo<T>(work: Promise<T>): Promise<T> {
  underWay = Promise.allSettled([underWay, work]).then(() => {});
  return work;
}

/** Runs an undo once the changes and undos that are under way have ended. */
export const inTurn = (undo: () => Promise<void>) => holdUndo(underWay.then(undo));
