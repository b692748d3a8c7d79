import { MessageSquareText, SquareArrowOutUpRight } from "lucide-react";
import { useRef, useState } from "react";
import type { gate, screens } from "@/api";
import { Button, CodeBlock, Dialog, TextArea } from "@/ui";
import type { Reach } from "./ApproveDialog";
import type { Slot } from "./useAskSlots";
import { useSteady } from "./useSteady";
import styles from "./Home.module.css";

interface Props {
  slot: Slot;
  ask: screens.AskDetail;
  answer: (choice: gate.Choice, note?: string) => Promise<void>;
  approve: (reach: Reach) => void;
}

export function Answers({ slot, ask, answer, approve }: Props) {
  const row = useRef<HTMLDivElement>(null);
  const steady = useSteady(row);
  const [noting, setNoting] = useState(false);
  const scoped = ask.offers.length > 0;

  // Not `disabled`, which would drop the keyboard's focus each time that the page moves.
  const acts = (act: () => unknown) => ({ "aria-disabled": !steady, onClick: () => steady && act() });

  return (
    <div ref={row} className={styles.answers}>
      {slot.in_zed ? (
        <p className={styles.inZed}>This is waiting in Zed. Answer it there.</p>
      ) : (
        <>
          <Button variant="primary" {...acts(() => answer("once"))}>
            {ask.settles ? "Allow and lift" : "Allow once"}
          </Button>
          {ask.in_thread && !ask.settles && (
            <Button {...acts(() => (scoped ? approve("thread") : answer("thread")))}>
              {scoped ? "For this thread…" : "For this thread"}
            </Button>
          )}
          {scoped && <Button {...acts(() => approve("project"))}>Always…</Button>}
          {slot.can_hand_off && (
            <Button variant="ghost" icon={SquareArrowOutUpRight} {...acts(() => answer("zed"))}>
              Answer in Zed
            </Button>
          )}
          <span className={styles.denials}>
            <Button variant="danger" {...acts(() => answer("deny"))}>
              Deny
            </Button>
            <Button
              variant="danger"
              icon={MessageSquareText}
              aria-label="Deny with a note…"
              {...acts(() => setNoting(true))}
            >
              Note…
            </Button>
          </span>
        </>
      )}
      {noting && !slot.ended && (
        <Note ask={ask} send={(note) => answer("deny", note)} onClose={() => setNoting(false)} />
      )}
    </div>
  );
}

function Note(props: { ask: screens.AskDetail; send: (note: string) => Promise<void>; onClose: () => void }) {
  const [note, setNote] = useState("");
  const { subject, tool } = props.ask.call;
  return (
    <Dialog
      title="Deny with a note"
      onClose={props.onClose}
      submit={{ label: "Deny", danger: true, run: () => props.send(note) }}
    >
      <CodeBlock label="The call" maxHeight={120}>
        {subject || tool}
      </CodeBlock>
      <TextArea
        label="Note to the agent"
        hint="The agent reads this in place of the call's result."
        placeholder="Open a pull request instead."
        value={note}
        onChange={setNote}
      />
    </Dialog>
  );
}
