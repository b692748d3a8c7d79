import { RotateCw, SquareArrowOutUpRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, useQuery, type screens, type workcopy } from "@/api";
import {
  baseName,
  Button,
  Code,
  CodeBlock,
  Dialog,
  Loaded,
  Notice,
  plural,
  Select,
  Stack,
  toast,
  Visible,
  type Tone,
} from "@/ui";
import { CopyChanges } from "./CopyChanges";
import { Names } from "./Names";

interface Props {
  copy: screens.WorkCopy;
  onChanged: () => void;
  onClose: () => void;
}

/** Shows a copy's work and merges it. Once the branch has it all, the dialog offers to remove the copy. */
export function BringBackDialog({ copy: { shown, ...copy }, onChanged, onClose }: Props) {
  const [chosen, setChosen] = useState("");
  const [brought, setBrought] = useState<string>();
  const query = useQuery(api.places.reviewCopy, [copy, chosen], ["settings"]);
  const review = query.loading || query.error ? undefined : query.data;
  const merging = !!review && review.digest === brought;

  async function bring({ into, digest }: workcopy.Review) {
    // Whatever comes of it, the dialog then shows things as they are.
    await api.places.bringBack(copy, into, digest).finally(query.reload);
    setBrought(digest);
    onChanged();
  }

  async function remove({ into }: workcopy.Review) {
    await api.places.removeCopy(copy, into).catch((cause: unknown) => {
      query.reload();
      throw cause;
    });
    onChanged();
    onClose();
    toast(`Removed the copy ${shown}.`);
  }

  const removal = review?.removal;
  const submit = removal
    ? {
        label: "Remove the copy",
        disabled: removal.files.count + removal.submodules.count > 0,
        run: () => remove(review),
      }
    : {
        label: "Bring back",
        disabled: !review || merging || !!review.obstacle || review.conflicts.count + review.clashes.count > 0,
        run: () => review && bring(review),
      };

  return (
    // A dialog of its own for each step, so that a second press meant for the first cannot remove the copy.
    <Dialog
      key={submit.label}
      wide
      title={removal ? "Remove the copy?" : `Bring the work back to ${baseName(copy.original)}`}
      description={<Code plain>{shown}</Code>}
      submit={submit}
      actions={
        <>
          <Button icon={SquareArrowOutUpRight} onClick={() => api.places.openInZed(copy.path)}>
            Open in Zed
          </Button>
          <Button icon={RotateCw} onClick={query.reload}>
            Look again
          </Button>
        </>
      }
      onClose={onClose}
    >
      <Loaded query={query}>
        {(review) =>
          review.removal ? (
            <Removal into={review.into} removal={review.removal} brought={!!brought} />
          ) : (
            <Merge copy={copy} review={review} into={chosen || review.into} onChoose={setChosen} />
          )
        }
      </Loaded>
    </Dialog>
  );
}

/** A notice about some files, or nothing if there are none. */
function About(props: { files: workcopy.Files; tone?: Tone; title: string; children: ReactNode }) {
  if (props.files.count === 0) return null;
  return (
    <Notice tone={props.tone ?? "ask"} title={props.title}>
      <Stack gap={2}>
        <Names files={props.files} />
        {props.children}
      </Stack>
    </Notice>
  );
}

function Merge(props: {
  copy: workcopy.Copy;
  review: workcopy.Review;
  into: string;
  onChoose: (into: string) => void;
}) {
  const { copy, review, into } = props;
  const stopped = !!review.obstacle || review.conflicts.count + review.clashes.count > 0;
  const effect = review.checked_out
    ? "Your files on this branch change with it. Your own uncommitted work stays as it is."
    : "You are on another branch, so none of your files changes. The work is there when you switch to this one.";
  return (
    <>
      <Select
        label="Into the branch"
        hint={!stopped && effect}
        value={into}
        onChange={props.onChoose}
        options={[
          ...(into ? [] : [{ value: "", label: "Choose a branch…", disabled: true }]),
          ...review.branches.map((branch) => ({ value: branch, label: branch })),
        ]}
      />
      {review.obstacle && (
        <Notice tone="ask" title="The work cannot come back yet">
          <Visible text={review.obstacle} />
        </Notice>
      )}
      <About files={review.conflicts} title={`The copy and ${review.into} have changed the same lines`}>
        <div>
          Nothing was changed. The agent can settle this in the copy: open it in Zed, send this, then look again.
        </div>
        <CodeBlock copy label="A message for the agent">
          {`Commit your work, then merge the branch ${review.into} into it and resolve the conflicts.`}
        </CodeBlock>
      </About>
      <About files={review.clashes} title="Your own uncommitted work is in the way">
        Nothing was changed. Commit these files in your own folder, or move them aside, then look again.
      </About>
      <About files={review.steering} title="Look at these changes first">
        They decide what git, Zed or an agent runs in your own folder from now on.
      </About>
      {!review.obstacle && <CopyChanges copy={copy} review={review} />}
      <About files={review.secrets} tone="neutral" title="Secrets stay in the copy">
        These are secrets, or hold one, and are not committed. If one is harmless, mark it under Not secret on this
        screen.
        {review.squash && " The copy's own commits hold some, so the rest of the work comes as one new commit."}
      </About>
      <About files={review.nested} tone="neutral" title="These stay in the copy">
        They belong to a submodule or another repository within it. A submodule's work comes back once it is committed
        there.
      </About>
    </>
  );
}

function Removal({ into, removal, brought }: { into: string; removal: workcopy.Removal; brought: boolean }) {
  const { files, submodules, branches, stashes } = removal;
  return (
    <>
      <Notice tone="allow">
        <Visible text={brought ? `The work is now on ${into}.` : `There is nothing to bring back to ${into}.`} />
      </Notice>
      <About files={files} title="These are only in the copy">
        They hold secrets, or git does not keep them, so the copy stays for now. Put those that you need in the same
        place in your own folder. Of the rest, delete the new files and undo the changes to the others. Then look again.
      </About>
      <About files={submodules} title="These submodules have work that is only in the copy">
        It is on another branch or in a stash, so the copy stays for now. Push or drop that work, then look again.
      </About>
      <About files={branches} tone="neutral" title="Other work from the copy stays in the project">
        These branches are not merged, and are kept.
      </About>
      {stashes > 0 && <Notice>The project keeps {plural(stashes, "stash", "stashes")} from the copy.</Notice>}
      {files.count + submodules.count === 0 && (
        <p>
          You can go on working in the copy. Removing it deletes its folder. Nothing is lost but what a build or an
          install makes again.
        </p>
      )}
    </>
  );
}
