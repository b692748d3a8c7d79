import { Ban, Hourglass, ShieldAlert, ShieldCheck, ShieldOff, type LucideIcon } from "lucide-react";
import type { connect } from "@/api";
import { Badge, Button, Disclosure, formatTime, ListItem, Row, Stack, Visible, type Tone } from "@/ui";
import { proposeConnect, proposeDisconnect, Sentences } from "./change";
import styles from "./Connections.module.css";

const looks: Record<connect.State, { label: string; icon: LucideIcon; tone: Tone }> = {
  guarded: { label: "Guarded", icon: ShieldCheck, tone: "allow" },
  waiting: { label: "Waiting for a request", icon: Hourglass, tone: "accent" },
  off: { label: "Not guarded", icon: ShieldOff, tone: "neutral" },
  broken: { label: "Broken", icon: ShieldAlert, tone: "deny" },
  unroutable: { label: "Cannot be guarded", icon: Ban, tone: "ask" },
};

interface Props {
  connection: connect.Connection;
  /** Zed's current model, if this is its provider. */
  model?: string;
  /** Makes Connect the view's main button. */
  primary?: boolean;
}

/** One provider or agent: its state, what to do about it, and what Chaperone cannot see there. */
export function ConnectionItem({ connection, model, primary }: Props) {
  const { title, state, status, mend, host, last_seen, unseen } = connection;
  const { label, icon, tone } = looks[state];
  const facts = [model && `Zed's current model: ${model}`, host, last_seen && `Last seen ${formatTime(last_seen)}`];
  return (
    <ListItem
      icon={icon}
      tone={state === "off" && connection.current ? "ask" : tone}
      title={
        <Row wrap>
          <span className={styles.name}>
            <Visible text={title} />
          </span>
          <Badge tone={tone}>{label}</Badge>
        </Row>
      }
      description={<Visible text={facts.filter(Boolean).join(" · ")} />}
      actions={<Actions connection={connection} primary={primary} />}
    >
      <Stack gap={1}>
        {state === "guarded" && connection.hosted && (
          <p>Zed's sign-in, updates and extensions also pass through Chaperone, and need it running.</p>
        )}
        {(state !== "guarded" || connection.partly) && (
          <p>
            <Visible text={status} />{" "}
            {mend && (state !== "off" || !connection.can_connect) && <strong className={styles.mend}>{mend}</strong>}
          </p>
        )}
        {unseen.length > 0 && (
          <div className="small">
            <Disclosure title="What Chaperone cannot see here">
              <Sentences sentences={unseen} />
            </Disclosure>
          </div>
        )}
      </Stack>
    </ListItem>
  );
}

export function Actions({ connection, primary }: Props) {
  const { title, can_connect, can_disconnect, hosted } = connection;
  const verb = connection.state === "broken" ? "Reconnect" : "Connect";
  const dots = (action: string) => (hosted && action === "Disconnect" ? action : `${action}…`);
  // One button serves both ways, so that it keeps the focus when the state changes.
  const main = can_connect ? verb : can_disconnect && "Disconnect";
  return (
    <>
      {can_connect && can_disconnect && (
        <Button small variant="ghost" aria-label={`Disconnect ${title}`} onClick={() => proposeDisconnect(connection)}>
          {dots("Disconnect")}
        </Button>
      )}
      {main && (
        <Button
          small
          variant={primary && can_connect ? "primary" : "secondary"}
          aria-label={`${main} ${title}`}
          onClick={() => (can_connect ? proposeConnect : proposeDisconnect)(connection)}
        >
          {dots(main)}
        </Button>
      )}
    </>
  );
}
