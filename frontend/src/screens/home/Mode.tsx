import { api, type screens } from "@/api";
import { Link, ModePicker, Notice, plural, save, Section, Visible } from "@/ui";
import { AwaySwitch } from "./Away";
import { ReviewerOffer } from "./ReviewerOffer";

export function Mode({ status }: { status: screens.HomeStatus }) {
  const { mode, source } = status.mode;
  const projects = status.own_modes > 0 && (
    <Link to="modes">
      {plural(status.own_modes, "project has a mode of its own", "projects have a mode of their own")}
    </Link>
  );
  return (
    <Section title="Mode" actions={projects}>
      <ModePicker compact value={mode.name} onChange={(name) => save(api.modes.choose(name))} />
      {source === "zed" && (
        <Notice>
          Zed's own settings already let its agent run any command, so this mode stands in until you choose one.
        </Notice>
      )}
      {mode.name === "bypass" && (
        <Notice tone="ask" title="Bypass is on">
          An agent can delete work, change any file and use the network without asking.
        </Notice>
      )}
      {status.no_reviewer && <ReviewerOffer status={status} />}
      {status.reviewer_waiting && <Notice title="The reviewer is waiting for Zed">{status.reviewer_waiting}</Notice>}
      {status.reviewer_barred && (
        <Notice
          tone="ask"
          title="The reviewer allows nothing for now"
          actions={<Link to="reviewer">Open Reviewer</Link>}
        >
          <Visible text={status.reviewer_barred} />
        </Notice>
      )}
      <AwaySwitch />
    </Section>
  );
}
