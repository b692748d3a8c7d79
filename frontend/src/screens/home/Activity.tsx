import { Ban, Check, Globe, Hand, Inbox } from "lucide-react";
import { api, useQuery, type screens } from "@/api";
import {
  Button,
  Card,
  Code,
  commit,
  Empty,
  formatCount,
  formatTime,
  Grid,
  Link,
  List,
  Loaded,
  OutcomeBadge,
  Section,
  Stat,
} from "@/ui";
import styles from "./Home.module.css";

export function Activity() {
  const query = useQuery(api.home.activity, [], ["gate", "settings"]);
  return (
    <Loaded query={query}>
      {({ today, recent }) => (
        <>
          <Section title="Today">
            <Grid min={160}>
              <Stat label="Ran without a prompt" icon={Check} tone="allow" value={formatCount(today.allowed)} />
              <Stat label="Asked you" icon={Hand} tone="ask" value={formatCount(today.asked)} />
              <Stat label="Denied" icon={Ban} tone="deny" value={formatCount(today.denied)} />
            </Grid>
          </Section>
          <Section title="Recent decisions" actions={recent.length > 0 && <Link to="history">All history</Link>}>
            {recent.length === 0 ? (
              <Card>
                <Empty icon={Inbox} title="Nothing yet">
                  Each action of a guarded agent appears here, with the reason for its answer.
                </Empty>
              </Card>
            ) : (
              <List>
                {recent.map((decision) => (
                  <Recent key={decision.id} {...decision} />
                ))}
              </List>
            )}
          </Section>
        </>
      )}
    </Loaded>
  );
}

function Recent({ id, time, subject, reason, outcome, offers_network }: screens.RecentDecision) {
  return (
    <li className={styles.recent}>
      <OutcomeBadge outcome={outcome} />
      <Link to="history" params={{ record: String(id) }}>
        <Code plain truncate>
          {subject}
        </Code>
        <div className="muted small truncate">{reason}</div>
      </Link>
      <span>
        {offers_network && (
          <Button small icon={Globe} onClick={() => commit(api.home.askForNetwork(id))}>
            Ask me for network use
          </Button>
        )}
      </span>
      <time className="muted small numeric" dateTime={time}>
        {formatTime(time)}
      </time>
    </li>
  );
}
