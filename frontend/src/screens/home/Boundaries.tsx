import { Fence } from "lucide-react";
import { useRef, useState } from "react";
import { api, useQuery, type gate, type screens } from "@/api";
import { baseName, Button, Disclosure, List, ListItem, plural, Section, Stack, perform, Visible } from "@/ui";
import { useSteady } from "./useSteady";

const threadsShown = 3;

/** The threads in which the user has set a boundary. */
export function BoundedThreads() {
  const threads = useQuery(api.asks.boundedThreads, [], ["gate", "settings"]).data ?? [];
  if (threads.length === 0) return null;
  const show = ({ thread, workspace, request, boundaries }: gate.BoundedThread) => (
    <Stack key={thread} gap={1}>
      <div className="muted small truncate">
        <Visible text={[...workspace.map(baseName), `“${request.replace(/\s+/g, " ")}”`].join(" · ")} />
      </div>
      <Boundaries thread={thread} boundaries={boundaries} holding={[]} />
    </Stack>
  );
  return (
    <Section title="Boundaries in force" description="Limits that you set in a thread. Each holds only what it names.">
      <Stack>
        {threads.slice(0, threadsShown).map(show)}
        {threads.length > threadsShown && (
          <Disclosure title={plural(threads.length - threadsShown, "earlier thread")}>
            <Stack>{threads.slice(threadsShown).map(show)}</Stack>
          </Disclosure>
        )}
      </Stack>
    </Section>
  );
}

/** The boundaries of an ask's thread. An ask that has ended keeps them, and so its height. */
export function AskBoundaries({ ask, ended }: { ask: screens.AskDetail; ended: boolean }) {
  const { data } = useQuery(api.asks.boundaries, ended ? null : [ask.thread], ["gate", "settings"]);
  const [boundaries, setBoundaries] = useState<gate.Boundary[]>();
  if (data && data !== boundaries) setBoundaries(data);
  if (!boundaries?.length) return null;
  return <Boundaries thread={ask.thread} boundaries={boundaries} holding={ask.holding} />;
}

function Boundaries(props: { thread: string; boundaries: gate.Boundary[]; holding: string[] }) {
  return (
    <List label="Boundaries">
      {props.boundaries.map((boundary) => {
        const holdsThis = props.holding.includes(boundary.id);
        return (
          <ListItem
            key={boundary.id}
            icon={Fence}
            tone={holdsThis ? "ask" : "neutral"}
            title={<Visible text={`“${boundary.sentence}”`} />}
            description={<Visible text={describe(boundary, holdsThis)} />}
            actions={<Lift thread={props.thread} boundary={boundary} />}
          />
        );
      })}
    </List>
  );
}

function describe({ holds, unclear, doubted, standing }: gate.Boundary, holdsThis: boolean) {
  return [
    `Holds ${holds}${holdsThis ? ", and so this call" : ""}`,
    unclear && "its scope is unclear",
    doubted && "a later message may have lifted it",
    standing && "a standing boundary",
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Lifting lets calls run, so like an answer it takes no click just after it has moved. */
function Lift({ thread, boundary }: { thread: string; boundary: gate.Boundary }) {
  const place = useRef<HTMLDivElement>(null);
  const steady = useSteady(place);
  const lift = () =>
    perform(api.asks.lift(thread, boundary.id), "The boundary is lifted in that thread.", () =>
      api.asks.reinstate(thread, boundary.id),
    );
  return (
    <div ref={place}>
      <Button small aria-disabled={!steady} onClick={() => steady && lift()}>
        {boundary.standing ? "Lift in this thread" : "Lift"}
      </Button>
    </div>
  );
}
