import { useEffect, useState } from "react";
import type { screens } from "@/api";

export interface Slot extends screens.WaitingAsk {
  ended: boolean;
}

/** How long an ended ask stays to say what became of it. */
const farewellMs = 1200;

const withoutEnded = (slots: Slot[]) => slots.filter((slot) => !slot.ended);

/**
 * The waiting asks in a stable order. One that has ended keeps its place for a moment, and for as long as the pointer
 * is among the cards while others wait: the next card's buttons must not slide under a finger that is coming down.
 */
export function useAskSlots(waiting: screens.WaitingAsk[] | undefined, pointerInside: boolean): Slot[] {
  const [slots, setSlots] = useState<Slot[]>([]);
  const [seen, setSeen] = useState<screens.WaitingAsk[]>();

  if (waiting && waiting !== seen) {
    const now = new Map(waiting.map((ask) => [ask.id, ask]));
    const known = new Set(slots.map((slot) => slot.id));
    setSeen(waiting);
    setSlots([
      ...slots.map((slot) => ({ ...(now.get(slot.id) ?? slot), ended: !now.has(slot.id) })),
      ...waiting.filter((ask) => !known.has(ask.id)).map((ask) => ({ ...ask, ended: false })),
    ]);
  }

  const ended = slots.filter((slot) => slot.ended).length;
  const held = pointerInside && ended < slots.length;
  useEffect(() => {
    if (ended === 0 || held) return;
    const timer = setTimeout(() => setSlots(withoutEnded), farewellMs);
    return () => clearTimeout(timer);
  }, [ended, held]);

  // Nobody is aiming at a screen or a window that is put away.
  useEffect(() => {
    const sweep = () => setSlots(withoutEnded);
    document.addEventListener("visibilitychange", sweep);
    return () => {
      document.removeEventListener("visibilitychange", sweep);
      sweep();
    };
  }, []);

  return slots;
}
