import { Check, CircleSlash, Hand, SquareArrowOutUpRight, X, type LucideIcon } from "lucide-react";
import { useId, useLayoutEffect, useRef, useState } from "react";
import { api, useQuery, type gate, type screens } from "@/api";
import {
  agentTitle,
  baseName,
  Code,
  CodeBlock,
  Contained,
  Diff,
  Disclosure,
  Explanation,
  Facts,
  Failure,
  IconTile,
  KindChips,
  Row,
  Stack,
  Visible,
  type Tone,
} from "@/ui";
import { Answers } from "./Answers";
import type { Approving } from "./ApproveDialog";
import { AskBoundaries } from "./Boundaries";
import { Deadline } from "./Deadline";
import type { Slot } from "./useAskSlots";
import styles from "./Home.module.css";

const endings: Record<gate.Choice | "elsewhere", { text: string; icon: LucideIcon; tone: Tone }> = {
  once: { text: "Allowed", icon: Check, tone: "allow" },
  thread: { text: "Allowed for this thread", icon: Check, tone: "allow" },
  always: { text: "Allowed from now on", icon: Check, tone: "allow" },
  deny: { text: "Denied", icon: X, tone: "deny" },
  zed: { text: "Passed to Zed's prompt", icon: SquareArrowOutUpRight, tone: "accent" },
  elsewhere: { text: "No longer waiting", icon: CircleSlash, tone: "neutral" },
};

export function AskCard({ slot, onApprove }: { slot: Slot; onApprove: (approving: Approving) => void }) {
  const titleId = useId();
  const card = useRef<HTMLElement>(null);
  const [answered, setAnswered] = useState<gate.Choice>();

  // An ask that has ended keeps its content, unseen, and so its height.
  const query = useQuery(api.asks.detail, slot.ended ? null : [slot.id]);
  const [ask, setAsk] = useState<screens.AskDetail>();
  if (query.data && !ask) setAsk(query.data);

  // The focus goes to the next card as a whole, never to one of its buttons.
  useLayoutEffect(() => {
    const element = card.current;
    if (!slot.ended || !answered || !element) return;
    const next = element.parentElement?.querySelector<HTMLElement>("article:not([data-ended])");
    (next ?? element.closest("main"))?.focus({ preventScroll: true });
  }, [slot.ended, answered]);

  async function answer(choice: gate.Choice, send: () => Promise<void>) {
    // Noted first, as the list may lose the ask before the call returns.
    setAnswered(choice);
    try {
      await send();
    } catch (cause) {
      setAnswered(undefined);
      throw cause;
    }
  }

  if (query.error) return <Failure error={query.error} retry={query.reload} />;
  if (!ask) return null;
  const ending = endings[answered ?? "elsewhere"];
  return (
    <article
      ref={card}
      className={styles.ask}
      aria-labelledby={titleId}
      tabIndex={-1}
      data-ended={slot.ended || undefined}
    >
      <div className={styles.askBody}>
        <Row gap={3} align="flex-start">
          <IconTile icon={slot.in_zed ? SquareArrowOutUpRight : Hand} tone="ask" />
          <div className="grow">
            <h3 id={titleId} className={styles.askTitle}>
              <Visible text={ask.decision.summary || `The agent wants to use ${ask.call.tool}.`} />
            </h3>
            <div className="muted small">
              <Visible text={agentTitle(ask.agent)} />
              {ask.workspace.length > 0 && <Visible text={` in ${ask.workspace.map(baseName).join(", ")}`} />}
            </div>
          </div>
          <KindChips kinds={ask.decision.kinds} />
        </Row>
        <Call call={ask.call} />
        <Facts
          rows={[
            ["Runs in", ask.call.folder && <Code plain>{ask.call.folder}</Code>],
            ["You asked", ask.request && <Request text={ask.request} />],
            ["Why it asks", <Visible text={ask.decision.reason} />],
            ["If you wait", !slot.in_zed && ask.deadline && <Deadline at={ask.deadline} running={!slot.ended} />],
          ]}
        />
        <Contained decision={ask.decision} />
        {ask.in_thread && <AskBoundaries ask={ask} ended={slot.ended} />}
        <Disclosure title="Details">
          <Stack>
            <Explanation decision={ask.decision} />
            {ask.call.subject && (
              <CodeBlock label="Arguments" maxHeight={240}>
                {ask.call.arguments}
              </CodeBlock>
            )}
          </Stack>
        </Disclosure>
      </div>
      <Answers
        slot={slot}
        ask={ask}
        answer={(choice, note = "") => answer(choice, () => api.asks.answer(slot.id, choice, note))}
        approve={(reach) => onApprove({ id: slot.id, ask, reach, answer })}
      />
      {slot.ended && (
        <div className={styles.ending} role="status">
          <IconTile icon={ending.icon} tone={ending.tone} />
          {ending.text}
        </div>
      )}
    </article>
  );
}

/** A command is shown at its full height, since its end often matters most and the buttons come after it. */
function Call({ call }: { call: screens.CallView }) {
  return (
    <Stack gap={1}>
      {call.diff ? (
        <Diff path={call.diff.path} diff={call.diff.diff} />
      ) : (
        <CodeBlock label="The call">{call.subject || `${call.tool} ${call.arguments}`}</CodeBlock>
      )}
      {call.note && <p className="muted small">{call.note}</p>}
    </Stack>
  );
}

const shortRequest = 280;

function Request({ text }: { text: string }) {
  const [whole, setWhole] = useState(text.length <= shortRequest);
  return (
    <span className={styles.request}>
      “{whole ? text : `${text.slice(0, shortRequest)}…`}”{" "}
      {!whole && (
        <button className="text-button" onClick={() => setWhole(true)}>
          Show all
        </button>
      )}
    </span>
  );
}
