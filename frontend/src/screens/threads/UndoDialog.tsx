import { useState } from "react";
import { api, useQuery, type screens, type undo } from "@/api";
import { Code, Dialog, formatCount, Loaded, Notice, plural, Segmented, Stack, toast, Visible } from "@/ui";
import styles from "./Threads.module.css";

/** A step, all from a step on, or one file of a step. */
export interface Target {
  step: number;
  since?: boolean;
  file?: undo.File;
}

const moves: Record<undo.Move, string> = {
  restore: "Restore",
  revert: "Put back",
  remove: "Remove",
  leave: "Leave",
};

/** Takes an undo back, unless that needs the user's choice. */
async function takeBack(step: number) {
  const request: undo.Request = { step, since: false, file: 0, edited: "" };
  const { plan } = await api.threads.plan(request);
  await api.threads.undo(request, plan.digest);
}

export function UndoDialog({ target, onClose }: { target: Target; onClose: () => void }) {
  const [edited, setEdited] = useState<undo.Choice>("");
  const request = { step: target.step, since: !!target.since, file: target.file?.id ?? 0, edited };
  const query = useQuery(api.threads.plan, [request]);
  const shown = query.data;

  async function run() {
    if (!shown) return;
    // If the files have changed meanwhile, the plan is shown as it is now.
    const step = await api.threads.undo(request, shown.plan.digest).catch((cause: unknown) => {
      query.reload();
      throw cause;
    });
    onClose();
    toast(`${plural(shown.changes, "change")} undone.`, () => takeBack(step));
  }

  const what = target.file ? "this file" : target.since ? "everything from here" : "this step";
  return (
    <Dialog
      wide
      title={`Undo ${what}?`}
      description="A copy of what it replaces is kept, so you can undo this too."
      submit={{
        label: "Undo",
        run,
        disabled: query.loading || !!query.error || !shown?.changes || shown.plan.stopped,
      }}
      onClose={onClose}
    >
      <Loaded query={query}>{(plan) => <Plan {...plan} choice={edited} onChoose={setEdited} />}</Loaded>
    </Dialog>
  );
}

function Plan(props: screens.UndoPlan & { choice: undo.Choice; onChoose: (choice: undo.Choice) => void }) {
  const { plan, edited, more_files: more } = props;
  return (
    <Stack>
      {edited > 0 && (
        <Notice tone="ask" title={`${plural(edited, "file")} may hold your own edits`}>
          <Stack gap={2} style={{ alignItems: "start" }}>
            Nothing is undone until you choose.
            <Segmented
              label="Files that may hold your edits"
              value={props.choice}
              onChange={props.onChoose}
              options={[
                { value: "keep", label: "Leave them as they are" },
                { value: "overwrite", label: "Undo them too" },
              ]}
            />
          </Stack>
        </Notice>
      )}
      {plan.files.length === 0 ? (
        <Notice>These files are already as they were before.</Notice>
      ) : (
        <ul className={styles.files} aria-label="What will be done">
          {plan.files.map((item, i) => (
            <li key={i} className={styles.planned}>
              <span className={`small ${styles.action}`}>
                {item.edited && plan.stopped ? "Stop at" : moves[item.move]}
              </span>
              <span className="grow">
                <Code plain>{item.folder ? `${item.path}/` : item.path}</Code>
                {item.why && <span className={`muted small ${styles.why}`}>{item.why}</span>}
              </span>
            </li>
          ))}
          {more > 0 && <li className={styles.more}>and {formatCount(more)} more</li>}
        </ul>
      )}
      {plan.notes.map((note) => (
        <Notice key={note} tone="ask">
          <Visible text={note} />
        </Notice>
      ))}
      <p className="muted small">
        Only the project's files are put back: no commit, no push, and nothing outside it. The agent is not told.
      </p>
    </Stack>
  );
}
