import { useState } from "react";
import { api, type gate, type screens } from "@/api";
import { baseName, ChoiceCards, CodeBlock, commit, Dialog, Notice, Segmented, Stack, Visible } from "@/ui";

export type Reach = "thread" | "project" | "everywhere";

export interface Approving {
  id: string;
  ask: screens.AskDetail;
  /** Where the approval holds at first. */
  reach: Reach;
  /** Runs the request that answers the call, and has the card say so. */
  answer: (choice: gate.Choice, send: () => Promise<void>) => Promise<void>;
}

interface Props extends Approving {
  /** True once the call no longer waits. */
  gone: boolean;
  onClose: () => void;
}

/** Chooses what "Always" or "For this thread" covers, and where. */
export function ApproveDialog({ id, ask, gone, answer, onClose, ...first }: Props) {
  const [chosen, setChosen] = useState(0);
  const [wanted, setWanted] = useState(first.reach);
  const [sending, setSending] = useState(false);
  const offer = ask.offers[chosen];
  if (!offer) return null;

  const missed = gone && !sending;
  const reaches = [
    { value: "thread" as const, label: "This thread", disabled: !ask.in_thread || missed },
    { value: "project" as const, label: "This project", disabled: !offer.project },
    { value: "everywhere" as const, label: "Everywhere", disabled: !offer.portable && !!offer.project },
  ];
  const usable = reaches.filter((option) => !option.disabled).map((option) => option.value);
  // A choice for the thread never turns into a lasting one by itself.
  const reach = wanted === "thread" || usable.includes(wanted) ? wanted : offer.project ? "project" : "everywhere";
  const where = {
    thread: "Holds for the rest of this conversation.",
    project: `Holds in ${baseName(offer.project)} and its work copies, until you remove it under Rules.`,
    everywhere: "Holds in every project, until you remove it under Rules.",
  }[reach];

  const run = async () => {
    const save = () => commit(api.asks.always(missed ? "" : id, offer, reach === "everywhere"));
    if (missed) return save().then(onClose);
    setSending(true);
    try {
      if (reach === "thread") await answer("thread", () => api.asks.answerForThread(id, chosen));
      else await answer("always", save);
      onClose();
    } finally {
      setSending(false);
    }
  };

  const label = reach === "thread" ? "Allow for this thread" : missed ? "Save for next time" : "Save and allow";
  return (
    <Dialog
      wide
      title="Allow calls like this"
      description="Anything that does more than this call is judged afresh. Denials and protected places still win."
      onClose={onClose}
      submit={{ label, run, disabled: !usable.includes(reach) }}
    >
      {missed && (
        <Notice tone="ask" title="This call no longer waits">
          It was answered elsewhere, stopped or ran out of time. You can still save an approval for next time.
        </Notice>
      )}
      <CodeBlock label="The call" maxHeight={120}>
        {ask.call.subject || ask.call.tool}
      </CodeBlock>
      <ChoiceCards
        label="What to allow"
        min={2000}
        value={String(chosen)}
        onChange={(value) => setChosen(Number(value))}
        options={ask.offers.map(({ title, words }, i) => ({
          value: String(i),
          label: title,
          description: words.map((sentence) => (
            <span key={sentence} style={{ display: "block", overflowWrap: "anywhere" }}>
              <Visible text={sentence} />
            </span>
          )),
        }))}
      />
      <Stack gap={1}>
        <Segmented fill label="Where it holds" value={reach} onChange={setWanted} options={reaches} />
        <p className="muted small">
          <Visible text={where} />
        </p>
      </Stack>
    </Dialog>
  );
}
