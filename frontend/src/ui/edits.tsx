// The one way in which the window changes a file: Go proposes, the user may look, Go applies, a toast offers Undo.
import { useState, type ReactNode } from "react";
import { api, messageOf, type Pending, type screens } from "@/api";
import { Diff } from "./code";
import { Dialog } from "./Dialog";
import { Disclosure, Stack } from "./layout";
import { createStore } from "./store";
import { toast } from "./toast";
import { holdUndo, rememberUndo } from "./undo";

type Proposed = screens.Proposal | Promise<screens.Proposal>;

interface Preview {
  title: string;
  description?: ReactNode;
  /** The word on the button. By default, "Save". */
  confirm?: string;
  danger?: boolean;
  /** Puts the diff one click away, where `children` already say all in words. */
  tucked?: boolean;
  /** Shown above the diff. */
  children?: ReactNode;
}

/**
 * Applies a proposal and offers Undo, with a toast unless `quiet`. It rejects on failure, which suits a Dialog's submit
 * or a Button.
 */
export function commit(proposed: Proposed, { quiet = false } = {}): Promise<void> {
  const apply = async () => {
    const { id, summary } = await proposed;
    await api.edits.apply(id);
    (quiet ? rememberUndo : toast)(summary, () => api.edits.undo(id));
  };
  return holdUndo(apply());
}

/** Like commit, for a change that is no proposal and that `undo` takes back. */
export function perform(work: Promise<unknown>, text: string, undo: () => Promise<unknown>, { quiet = false } = {}) {
  return holdUndo(work.then(() => void (quiet ? rememberUndo : toast)(text, undo)));
}

/** Like commit, for a switch or a select: a failure becomes a toast. */
export function save(proposed: Proposed): void {
  commit(proposed).catch(toast.error);
}

/** A proposal, alone or with what else Go has to say about it. */
type Planned = screens.Proposal | { proposal: screens.Proposal };

type Shown = Preview & { proposal: screens.Proposal };

interface Previewing {
  first: Shown;
  planAgain: () => Promise<Shown>;
  done: (applied: boolean) => void;
}

const previewing = createStore<Previewing | null>(null);

/**
 * Shows a proposal's diff first. Resolves to whether it was applied, and rejects if it could not be planned.
 * It takes the call itself, not its answer, so as to plan anew if a file changes while the user looks.
 * Whatever the dialog says of the answer belongs in a function for `options`, which is then run anew too.
 */
export async function preview<T extends Planned>(
  call: Pending<T>,
  options: Preview | ((planned: T) => Preview),
): Promise<boolean> {
  const describe = (planned: T): Shown => ({
    ...(typeof options === "function" ? options(planned) : options),
    proposal: "proposal" in planned ? planned.proposal : planned,
  });
  const first = describe(await call);
  const planAgain = () => call.again().then(describe);
  previewing.get()?.done(false);
  const applied = await new Promise<boolean>((done) => previewing.set({ first, planAgain, done }));
  if (previewing.get()?.first === first) previewing.set(null);
  return applied;
}

export function ProposalDiffs({ proposal }: { proposal: screens.Proposal }) {
  if (proposal.files.length === 0) return <p className="muted">No file changes.</p>;
  return proposal.files.map((file, i) => <Diff key={i} path={file.path} diff={file.diff} />);
}

export function PreviewDialog() {
  const open = previewing.useValue();
  return open && <OpenPreview key={open.first.proposal.id} {...open} />;
}

function OpenPreview({ first, planAgain, done }: Previewing) {
  const [shown, setShown] = useState(first);
  const { proposal } = shown;

  // Only what was on show is ever applied, so a new plan waits for another press.
  async function run() {
    try {
      await commit(proposal);
    } catch (cause) {
      setShown(await planAgain());
      throw new Error(`${messageOf(cause)} The change is shown as it would be now.`, { cause });
    }
    done(true);
  }

  return (
    <Dialog
      wide
      title={shown.title}
      description={shown.description}
      onClose={() => done(false)}
      submit={{ label: shown.confirm ?? "Save", danger: shown.danger, run }}
    >
      {shown.children}
      {shown.tucked ? (
        <Disclosure title="Show the change to the file">
          <Stack>
            <ProposalDiffs proposal={proposal} />
          </Stack>
        </Disclosure>
      ) : (
        <ProposalDiffs proposal={proposal} />
      )}
    </Dialog>
  );
}
