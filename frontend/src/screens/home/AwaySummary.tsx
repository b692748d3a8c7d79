import { Ban, Check, CircleSlash, Clock, Plug, TriangleAlert, type LucideIcon } from "lucide-react";
import { useEffect } from "react";
import { api, useQuery, type away } from "@/api";
import {
  agentTitle,
  Badge,
  baseName,
  Button,
  Code,
  CodeBlock,
  Disclosure,
  Facts,
  formatTime,
  Link,
  List,
  ListItem,
  Loaded,
  perform,
  plural,
  Row,
  Section,
  Stack,
  Visible,
  type Tone,
} from "@/ui";

const endings: Record<away.Ending, { text: string; icon: LucideIcon; tone: Tone }> = {
  finished: { text: "Finished at", icon: Check, tone: "allow" },
  open: { text: "Not ended. Last step at", icon: Clock, tone: "neutral" },
  halted: { text: "Kept trying what is refused, and was stopped at", icon: Ban, tone: "deny" },
  cancelled: { text: "Stopped in Zed at", icon: CircleSlash, tone: "neutral" },
  failed: { text: "Stopped by a failed reply of the model at", icon: TriangleAlert, tone: "ask" },
};

/** A summary reads git and the restore points, so it is fetched again only when the log's revision changes. */
export function AwaySummary({ revision, stillAway }: { revision: number; stillAway: boolean }) {
  const summary = useQuery(api.home.awaySummary, []);
  const { reload } = summary;
  useEffect(() => reload(), [reload, revision]);
  const { since, until } = summary.data ?? {};
  const live = stillAway && !until;
  return (
    <Section
      title={live ? "While you are away" : "While you were away"}
      description={since && (until ? `${formatTime(since)} to ${formatTime(until)}` : `Since ${formatTime(since)}`)}
      actions={
        !live && (
          <Button small onClick={() => api.home.dismissAway()}>
            Dismiss
          </Button>
        )
      }
    >
      <Loaded query={summary}>
        {({ threads }) =>
          threads.length === 0 ? (
            <p className="muted">The history no longer holds these threads.</p>
          ) : (
            <List>
              {threads.map((thread, i) => (
                <Thread key={thread.thread || i} {...thread} />
              ))}
            </List>
          )
        }
      </Loaded>
    </Section>
  );
}

function Thread({ thread, agent, workspace, request, ending, last, ran, ...work }: away.ThreadSummary) {
  const { text, icon, tone } = thread ? endings[ending] : { text: "Last call at", icon: Plug, tone: undefined };
  const place = workspace.length > 0 ? ` in ${workspace.map(baseName).join(", ")}` : "";
  return (
    <ListItem
      icon={icon}
      tone={tone}
      title={
        <div className="truncate">
          <Visible text={request ? `“${request.slice(0, 200)}”` : thread ? "A thread" : "Calls outside a thread"} />
        </div>
      }
      description={
        <Visible text={`${text} ${formatTime(last)} · ${agentTitle(agent)}${place} · ${plural(ran, "call")} ran`} />
      }
    >
      <Facts
        rows={[
          ["Files changed", thread && <Files thread={thread} {...work} />],
          ["Commits meanwhile", work.commits.length === 0 ? "None" : <Lines lines={work.commits.map(commitLine)} />],
          ["Refused", work.refused.length + work.unlisted === 0 ? "Nothing" : <Refusals {...work} />],
        ]}
      />
    </ListItem>
  );
}

type Changed = Pick<away.ThreadSummary, "thread" | "files" | "more_files" | "files_fault">;

function Files({ thread, files, more_files, files_fault }: Changed) {
  if (files_fault) return <Visible text={`Unknown. ${files_fault}`} />;
  if (files.length === 0) return "None";
  return (
    <Stack gap={1}>
      <Lines lines={files.map(({ action, path }) => [action, path])} />
      <Link to="threads" params={{ thread }}>
        {more_files > 0 ? `See all ${plural(files.length + more_files, "file")}` : "See the changes"}, or undo them
      </Link>
    </Stack>
  );
}

type Line = [label: string, text: string];

const commitLine = ({ hash, subject }: away.ThreadSummary["commits"][number]): Line => [hash, subject];

const linesShown = 5;

function Lines({ lines }: { lines: Line[] }) {
  const show = (some: Line[]) =>
    some.map(([label, text]) => (
      <div key={label + text} className="truncate">
        <span className="muted">{label}</span> <Code plain>{text}</Code>
      </div>
    ));
  const rest = lines.slice(linesShown);
  return (
    <div>
      {show(lines.slice(0, linesShown))}
      {rest.length > 0 && <Disclosure title={`${rest.length} more`}>{show(rest)}</Disclosure>}
    </div>
  );
}

function Refusals({ refused, unlisted }: Pick<away.ThreadSummary, "refused" | "unlisted">) {
  return (
    <Stack>
      {refused.map((call) => (
        <Refusal key={call.record} {...call} />
      ))}
      {unlisted > 0 && <Link to="history">{plural(unlisted, "more is", "more are")} in History</Link>}
    </Stack>
  );
}

/** The whole call is shown, as the button beneath it approves the whole call. */
function Refusal({ record, call, subject, reason, times, approval }: away.RefusedCall) {
  const edits = call.tool === "edit_file" || call.tool === "write_file";
  const plain = call.tool === "terminal" || edits;
  const folder = call.tool === "terminal" && (call.input as { cd?: unknown } | null)?.cd;
  return (
    <Stack gap={1} role="group" aria-label={subject.slice(0, 200)}>
      <CodeBlock label="The call">{plain ? subject : `${call.tool} ${JSON.stringify(call.input)}`}</CodeBlock>
      <p className="muted small">
        {typeof folder === "string" && <Visible text={`In ${folder}. `} />}
        <Visible text={reason} /> {times > 1 && `Tried ${times} times. `}
        {edits && approval === "offered" && "An approval covers the next edit of this file, whatever it writes."}
      </p>
      <Row wrap>
        {approval === "offered" && (
          <Button small icon={Check} onClick={() => approve(record, true)}>
            Approve the next try
          </Button>
        )}
        {approval === "given" && (
          <>
            <Badge tone="allow" icon={Check}>
              Approved
            </Badge>
            <span className="muted small">Tell the agent to try again, within a day.</span>
            <Button small variant="ghost" onClick={() => approve(record, false)}>
              Withdraw
            </Button>
          </>
        )}
        {approval === "used" && <span className="muted small">Your approval is used up, or has lapsed.</span>}
        {approval === "barred" && <span className="muted small">An approval here cannot let this run.</span>}
        <Link to="history" params={{ record: String(record) }}>
          <span className="small">Details</span>
        </Link>
      </Row>
    </Stack>
  );
}

function approve(record: number, given: boolean) {
  const text = given ? "The next try is approved." : "The approval of the next try is withdrawn.";
  const undo = () => api.home.approveNextTry(record, !given);
  return perform(api.home.approveNextTry(record, given), text, undo, { quiet: true });
}
