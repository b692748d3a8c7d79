import { Hourglass, RotateCw, ShieldAlert, ShieldCheck, ShieldQuestionMark, type LucideIcon } from "lucide-react";
import type { screens } from "@/api";
import { Badge, Card, IconTile, Link, Row, Visible, type Tone } from "@/ui";
import styles from "./Home.module.css";

interface Headline {
  title: string;
  icon: LucideIcon;
  tone: Tone;
}

function headline({ guard, zed_found, restart_zed }: screens.HomeStatus): Headline {
  if (restart_zed) return { title: "Restart Zed", icon: RotateCw, tone: "ask" };
  if (guard.guarded) return { title: "Zed's agent is guarded", icon: ShieldCheck, tone: "allow" };
  if (guard.connection?.state === "waiting")
    return { title: "Waiting for Zed's first request", icon: Hourglass, tone: "accent" };
  if (!zed_found) return { title: "Zed was not found", icon: ShieldQuestionMark, tone: "neutral" };
  return { title: "Zed's agent is not guarded", icon: ShieldAlert, tone: "ask" };
}

/** Whether Zed's current model goes through Chaperone, and if not, why and the mend. */
export function Guard({ status }: { status: screens.HomeStatus }) {
  const { guard, zed_found, restart_zed, agents } = status;
  const { title, icon, tone } = headline(status);
  const target = [guard.connection, guard.offer].find((connection) => connection?.can_connect);
  const mend = restart_zed ? "Quit Zed and open it again. This notice then goes away." : guard.mend;
  const words = zed_found
    ? [guard.why, mend].filter(Boolean).join(" ")
    : "Install Zed and open it once. Until then you can choose a mode, and write and test rules.";

  return (
    <Card flush role="region" aria-label="Protection">
      <Row gap={4} className={styles.guard}>
        <IconTile icon={icon} tone={tone} large />
        <div className="grow" aria-live="polite">
          <h2>{title}</h2>
          <p className="muted">
            <Visible text={words} />
          </p>
        </div>
        {target && zed_found && !restart_zed ? (
          <Link to="connections" params={{ connect: target.key }} button="primary">
            Connect {target.title}…
          </Link>
        ) : (
          <Link to="connections" button>
            Connections
          </Link>
        )}
      </Row>
      {agents.length > 0 && (
        <Row wrap className={styles.agents}>
          <span className="muted small">External agents</span>
          {agents.map(({ key, title, state, status }) => (
            <Badge key={key} title={status} {...(agentLooks[state] ?? { tone: "ask", icon: ShieldAlert })}>
              {title}: {state === "guarded" || state === "waiting" ? state : "not guarded"}
            </Badge>
          ))}
        </Row>
      )}
    </Card>
  );
}

const agentLooks: Partial<Record<string, Omit<Headline, "title">>> = {
  guarded: { tone: "allow", icon: ShieldCheck },
  waiting: { tone: "accent", icon: Hourglass },
};
