import { Hourglass, ShieldCheck } from "lucide-react";
import type { connect, screens } from "@/api";
import { Button, Card, formatTime, IconTile, List, Notice, Row, Section, Stack, Visible } from "@/ui";
import { ConnectionItem } from "../connections/ConnectionItem";
import { ProblemNotices } from "../connections/ProblemNotices";
import styles from "./FirstRun.module.css";
import { Step, type Way } from "./Step";

function tasksInZed({ kind, title, needs_key, current, hosted }: connect.Connection): string[] {
  if (kind === "agent") return ["Restart Zed.", `Start a thread with ${title} in the agent panel, and send a message.`];
  return [
    ...(needs_key ? [`Open the agent panel's settings, and enter your ${title} key once more.`] : []),
    ...(hosted ? ["Sign in to Zed, if it asks."] : []),
    ...(current ? [] : [`Choose a model of ${title} in the agent panel.`]),
    "Send any message in the agent panel.",
  ];
}

/** The last page. It says "guarded" only once a real request has arrived. */
export function Connected({
  view,
  target,
  back,
  next,
}: Way & { view: screens.ConnectionsView; target: connect.Connection }) {
  const { title, last_seen } = target;
  const guarded = target.state === "guarded";
  // It is connected, and something other than a first request is missing.
  const held = !guarded && (target.state !== "waiting" || !!last_seen);
  const agents = view.connections.filter((c) => c.kind === "agent" && c.key !== target.key);
  return (
    <Step
      title={
        guarded
          ? `${target.current && view.guard.guarded && !view.guard.partly ? "Zed" : title} is guarded`
          : "Last step, in Zed"
      }
      description={
        guarded
          ? "You can close this window: Chaperone keeps running, and notifies you when you are needed."
          : `${title} is connected. It counts as guarded once its first request arrives here.`
      }
      back={back}
      buttons={
        <Button variant={guarded ? "primary" : "secondary"} onClick={next}>
          {guarded ? "Finish" : "Finish without waiting"}
        </Button>
      }
    >
      <Stack>
        <ProblemNotices problems={view.problems} />
        {held ? (
          <Notice tone="ask" title={<Visible text={`${title} is not guarded yet`} />}>
            <Visible text={`${target.status} ${target.mend ?? ""}`} />
          </Notice>
        ) : (
          <Card role="status">
            <Row gap={4} align={guarded ? "center" : "start"}>
              <IconTile large icon={guarded ? ShieldCheck : Hourglass} tone={guarded ? "allow" : "accent"} />
              <Stack gap={last_seen ? 0 : 2} className="grow">
                <h2>{guarded ? "A request from Zed has arrived" : "Waiting for Zed's first request"}</h2>
                {last_seen ? (
                  <p className="muted">
                    <Visible text={`${title}, at ${formatTime(last_seen)}. Its actions now pass through Chaperone.`} />
                  </p>
                ) : (
                  <ol className={styles.tasks}>
                    {tasksInZed(target).map((task) => (
                      <li key={task}>
                        <Visible text={task} />
                      </li>
                    ))}
                  </ol>
                )}
              </Stack>
            </Row>
          </Card>
        )}
        {guarded && view.guard.partly && (
          <Notice tone="ask" title="Only some of Zed's models are guarded">
            <Visible text={`${view.guard.why} ${view.guard.mend ?? ""}`} />
          </Notice>
        )}
        {guarded && target.kind === "provider" && !view.guard.guarded && (
          <Notice tone="ask" title="Zed's current model is still not guarded">
            <Visible text={`${view.guard.why} ${view.guard.mend ?? ""}`} />
          </Notice>
        )}
        {!view.starts_at_login && (
          <Notice tone="ask" title="Chaperone does not start at login">
            Open it yourself before you use the agent, or turn that on under Settings.
          </Notice>
        )}
      </Stack>
      {agents.length > 0 && (
        <Section title="Your external agents" description="Each needs a connection of its own.">
          <List label="External agents">
            {agents.map((c) => (
              <ConnectionItem key={c.key} connection={c} />
            ))}
          </List>
        </Section>
      )}
    </Step>
  );
}
