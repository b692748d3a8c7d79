import { History, Undo2 } from "lucide-react";
import { Fragment, useState } from "react";
import { api, useQuery, type screens, type undo } from "@/api";
import {
  Badge,
  Button,
  Code,
  Empty,
  Failure,
  formatTime,
  Link,
  Loaded,
  OutcomeBadge,
  plural,
  Row,
  Visible,
} from "@/ui";
import { Files } from "./Files";
import { UndoDialog, type Target } from "./UndoDialog";
import styles from "./Threads.module.css";

const page = 200;

export function Timeline({ thread }: { thread: string }) {
  const [calls, setCalls] = useState(page);
  const [target, setTarget] = useState<Target>();
  const timeline = useQuery(api.threads.timeline, [thread, calls], ["gate", "steps"]);

  return (
    <section className={`card ${styles.timeline}`} aria-label="Timeline" tabIndex={0}>
      <div>
        <Loaded query={timeline}>
          {({ entries, earlier, fault }) => {
            const lastChange = entries.findLastIndex(({ step }) => step?.files.length && !step.undoes && !step.undone);
            return (
              <>
                {earlier && (
                  <Button small busy={timeline.loading} onClick={() => setCalls(calls + page)}>
                    Show earlier calls
                  </Button>
                )}
                {entries.length === 0 && <Empty icon={History} title="This thread is no longer in the history" />}
                <ol>
                  {entries.map((entry, i) => (
                    <Fragment key={entry.step ? `step ${entry.step.id}` : entry.calls[0]?.record}>
                      {entry.request && (
                        <li className={styles.request}>
                          <div className="muted small">You asked</div>
                          <Visible text={entry.request} />
                        </li>
                      )}
                      <Entry entry={entry} hasLater={i < lastChange} onUndo={setTarget} />
                    </Fragment>
                  ))}
                </ol>
                {fault && (
                  <Failure title="The restore points could not be read" error={fault} retry={timeline.reload} />
                )}
              </>
            );
          }}
        </Loaded>
      </div>
      {target && <UndoDialog target={target} onClose={() => setTarget(undefined)} />}
    </section>
  );
}

interface EntryProps {
  entry: screens.TimelineEntry;
  /** True if a later step has changes that can be undone. */
  hasLater: boolean;
  onUndo: (target: Target) => void;
}

function Entry({ entry, hasLater, onUndo }: EntryProps) {
  const { step, calls } = entry;
  const changed = step && step.files.length > 0;
  return (
    <li className={styles.entry} aria-label={step ? `Step ${step.id}` : undefined}>
      <time className="muted small numeric" dateTime={entry.time}>
        {formatTime(entry.time)}
      </time>
      <div className={styles.body}>
        {step && calls.length === 0 && <Uncalled step={step} />}
        {calls.map((call) => (
          <Call key={call.record} call={call} />
        ))}
        {step?.gap && (
          <p className="toned small" data-tone="ask">
            <Visible text={step.gap} />
          </p>
        )}
        {entry.stays.map((sentence) => (
          <p key={sentence} className="muted small">
            {sentence}
          </p>
        ))}
        {changed && (
          <>
            <Files step={step} more={entry.more_files} onUndo={(file) => onUndo({ step: step.id, file })} />
            <Row wrap>
              {step.undone ? (
                <Badge icon={Undo2}>Undone</Badge>
              ) : (
                <Button small icon={Undo2} onClick={() => onUndo({ step: step.id })}>
                  {step.undoes ? "Undo this undo" : "Undo this step"}
                </Button>
              )}
              {hasLater && (
                <Button small variant="ghost" onClick={() => onUndo({ step: step.id, since: true })}>
                  Undo everything from here
                </Button>
              )}
              <span className="grow" />
              <span className="muted small">
                Step {step.id} · {plural(step.files.length + entry.more_files, "file")}
              </span>
            </Row>
          </>
        )}
      </div>
    </li>
  );
}

function Uncalled({ step }: { step: undo.Step }) {
  return (
    <strong>{step.undoes ? `You undid changes from step ${step.undoes}` : "A step that is not in the history"}</strong>
  );
}

function Call({ call }: { call: screens.TimelineCall }) {
  return (
    <div>
      <div className={styles.call}>
        <OutcomeBadge outcome={call.outcome} />
        <span className="grow">
          {call.tool !== "terminal" && call.tool !== call.subject && (
            <span className="muted">
              <Visible text={call.tool} />{" "}
            </span>
          )}
          <Code plain>{call.subject}</Code>
        </span>
        <span className="small">
          <Link to="history" params={{ record: String(call.record) }}>
            Why
          </Link>
        </span>
      </div>
      {[call.reason, call.note].map(
        (text, i) =>
          text && (
            <p key={i} className="muted small">
              <Visible text={text} />
            </p>
          ),
      )}
    </div>
  );
}
