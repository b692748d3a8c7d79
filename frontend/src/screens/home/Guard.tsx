import { Hourglass, RotateCw, ShieldAlert, ShieldCheck, ShieldQuestionMark, type LucideIcon } from "lucide-react";
import type { connect, screens } from "@/api";
import { Badge, Card, IconTile, Link, Row, Visible, type Tone } from "@/ui";
import styles from "./Home.module.css";

interface Look {
  icon: LucideIcon;
  tone: Tone;
}

interface Headline extends Look {
  title: string;
  /** Stands in for the guard's own reason and mend. */
  words?: string;
  /** The screen that mends it, if that is not Connections. */
  screen?: keyof typeof openLabels;
}

const openLabels = { rules: "Open Rules", reviewer: "Open Reviewer" };

const good: Look = { icon: ShieldCheck, tone: "allow" };
const waiting: Look = { icon: Hourglass, tone: "accent" };
const warning: Look = { icon: ShieldAlert, tone: "ask" };

/** The first that holds. It is green only if nothing is left to warn of. */
function headline(status: screens.HomeStatus): Headline {
  const { guard, zed_found, restart_zed, blocked_tools, blocked_project, policy_broken, unsafe_reviewer, mode } =
    status;
  if (!zed_found) {
    const words = "Install Zed and open it once. Until then you can choose a mode, and write and test rules.";
    return { title: "Zed was not found", icon: ShieldQuestionMark, tone: "neutral", words };
  }
  if (restart_zed) {
    const words = `${guard.why} Quit Zed and open it again. This notice then goes away.`;
    return { title: "Restart Zed", icon: RotateCw, tone: "ask", words };
  }
  if (guard.unknown) return { title: "Zed's settings need mending", ...warning };
  if (guard.connection?.state === "waiting") return { title: "Waiting for Zed's first request", ...waiting };
  if (!guard.guarded) return { title: "Zed's agent is not guarded", ...warning };
  if (policy_broken) {
    const words = "What you last wrote in it is not in force. Needs attention, above, names the line to mend.";
    return { title: "Your policy file cannot be read", ...warning, words };
  }
  if (blocked_tools.length > 0) {
    const tools = blocked_tools.map((tool) => (tool === "terminal" ? "command" : `use of ${tool}`));
    const words = `Every ${tools.join(" and every ")} is denied until the rule is mended.`;
    return { title: "An invalid rule blocks Zed's agent", ...warning, words, screen: "rules" };
  }
  if (blocked_project) {
    const words = `A fault in the settings of ${blocked_project} holds up the agent there. Needs attention, above, names the line to mend.`;
    return { title: "A project's settings need mending", ...warning, words };
  }
  if (unsafe_reviewer) {
    const words = `${unsafe_reviewer} is rated unsafe, and you have let it allow actions all the same.`;
    return { title: "An unsafe reviewer may allow actions", ...warning, words, screen: "reviewer" };
  }
  if (guard.partly) return { title: "Only some of Zed's models are guarded", ...warning };
  if (mode.mode.name === "bypass") {
    const words = `${guard.why} But in this mode it stops little more than the reading of secrets and what your rules deny.`;
    return { title: "Bypass lets nearly everything run", ...warning, words };
  }
  return { title: "Zed's agent is guarded", ...good };
}

/** Whether Zed's current model goes through Chaperone, and if not, why and the mend. */
export function Guard({ status }: { status: screens.HomeStatus }) {
  const { guard, zed_found, restart_zed, providers, agents } = status;
  const { title, icon, tone, words, screen } = headline(status);
  const target = [guard.connection, guard.offer].find((connection) => connection?.can_connect);

  return (
    <Card flush role="region" aria-label="Protection">
      <Row gap={4} className={styles.guard}>
        <IconTile icon={icon} tone={tone} large />
        <div className="grow" aria-live="polite">
          <h2>{title}</h2>
          <p className="muted">
            <Visible text={words ?? [guard.why, guard.mend].filter(Boolean).join(" ")} />
          </p>
        </div>
        {target && zed_found && !restart_zed ? (
          <Link to="connections" params={{ connect: target.key }} button="primary">
            <span className={`truncate ${styles.name}`}>Connect {target.title}…</span>
          </Link>
        ) : (
          <Link to={screen ?? "connections"} button>
            {screen ? openLabels[screen] : "Connections"}
          </Link>
        )}
      </Row>
      <States label="Other providers" connections={providers} />
      <States label="External agents" connections={agents} />
    </Card>
  );
}

const looks: Partial<Record<connect.State, Look>> = { guarded: good, waiting };

/** A long name gives way, so that its state stays in sight. */
function States({ label, connections }: { label: string; connections: connect.Connection[] }) {
  if (connections.length === 0) return null;
  return (
    <Row wrap className={styles.states}>
      <span className="muted small">{label}</span>
      {connections.map(({ key, title, state, status }) => (
        <Badge key={key} title={`${title}: ${status}`} {...(looks[state] ?? warning)}>
          <span className={`truncate ${styles.name}`}>
            <Visible text={`${title}:`} />
          </span>{" "}
          <span>{looks[state] ? state : "not guarded"}</span>
        </Badge>
      ))}
    </Row>
  );
}
