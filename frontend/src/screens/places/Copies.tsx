import { GitFork, GitMerge, SquareArrowOutUpRight } from "lucide-react";
import { useEffect, useState } from "react";
import { api, useQuery, type screens } from "@/api";
import { baseName, Button, Code, Failure, List, ListItem, plural, Section, toast } from "@/ui";
import { BringBackDialog } from "./BringBackDialog";
import { CopyDialog } from "./CopyDialog";

function progress({ commits, changes }: screens.WorkCopy): string {
  const parts = [commits && plural(commits, "new commit"), changes && plural(changes, "uncommitted change")];
  return parts.filter(Boolean).join(", ") || "nothing to bring back";
}

export function Copies({ projects }: { projects: string[] }) {
  const copies = useQuery(api.places.copies, []);
  const [making, setMaking] = useState(false);
  const [leaving, setLeaving] = useState<screens.WorkCopy>();

  // Git's state changes in Zed or a terminal, so look again when the user comes back.
  const { reload } = copies;
  useEffect(() => {
    window.addEventListener("focus", reload);
    return () => window.removeEventListener("focus", reload);
  }, [reload]);

  return (
    <Section
      title="Copies"
      description="Give an agent a copy of a project to work in. Your own checkout stays as it is."
      actions={
        <Button variant="primary" icon={GitFork} onClick={() => setMaking(true)}>
          Work in a copy
        </Button>
      }
    >
      {copies.error && <Failure error={copies.error} retry={reload} />}
      <List label="Copies">
        {!copies.data?.length && (
          <ListItem
            icon={GitFork}
            title={copies.loading ? "Looking for copies…" : "No copies yet"}
            description="A copy is a git worktree on a branch of its own. When the work is done, you look it over and bring it back."
          />
        )}
        {copies.data?.map((copy) => (
          <ListItem
            key={copy.path}
            icon={GitFork}
            tone="accent"
            title={<Code plain>{copy.shown}</Code>}
            description={`A copy of ${baseName(copy.original)}${copy.branch && ` on the branch ${copy.branch}`}: ${progress(copy)}.`}
            actions={
              <>
                <Button small icon={GitMerge} onClick={() => setLeaving(copy)}>
                  Bring back…
                </Button>
                <Button
                  small
                  icon={SquareArrowOutUpRight}
                  onClick={() => api.places.openInZed(copy.path).then(() => toast(`Opened ${copy.shown} in Zed.`))}
                >
                  Open in Zed
                </Button>
              </>
            }
          />
        ))}
      </List>
      {making && <CopyDialog projects={projects} onMade={reload} onClose={() => setMaking(false)} />}
      {leaving && <BringBackDialog copy={leaving} onChanged={reload} onClose={() => setLeaving(undefined)} />}
    </Section>
  );
}
