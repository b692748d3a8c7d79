// The one way in which the window changes a file: Go proposes, the user may look, Go applies, a toast offers Undo.
import type { ReactNode } from "react";
import { api, type screens } from "@/api";
import { Diff } from "./code";
import { Dialog } from "./Dialog";
import { Disclosure, Stack } from "./layout";
import { createStore } from "./store";
import { toast } from "./toast";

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

/** Applies a proposal and offers Undo. It rejects on failure, which suits a Dialog's submit or a Button. */
export async function commit(proposed: Proposed): Promise<void> {
  const { id, summary } = await proposed;
  await api.edits.apply(id);
  toast(summary, () => api.edits.undo(id));
}

/** Like commit, for a switch or a select: a failure becomes a toast. */
export function save(proposed: Proposed): void {
  commit(proposed).catch(toast.error);
}

const previewing = createStore<(Preview & { proposal: screens.Proposal; done: (applied: boolean) => void }) | null>(
  null,
);

/** Shows a proposal's diff first. Resolves to whether it was applied, and rejects if it could not be planned. */
export async function preview(proposed: Proposed, options: Preview): Promise<boolean> {
  const proposal = await proposed;
  previewing.get()?.done(false);
  const applied = await new Promise<boolean>((done) => previewing.set({ ...options, proposal, done }));
  if (previewing.get()?.proposal === proposal) previewing.set(null);
  return applied;
}

export function ProposalDiffs({ proposal }: { proposal: screens.Proposal }) {
  if (proposal.files.length === 0) return <p className="muted">No file changes.</p>;
  return proposal.files.map((file, i) => <Diff key={i} path={file.path} diff={file.diff} />);
}

export function PreviewDialog() {
  const shown = previewing.useValue();
  if (!shown) return null;
  const { proposal, done } = shown;
  const run = () => commit(proposal).then(() => done(true));
  return (
    <Dialog
      key={proposal.id}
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
