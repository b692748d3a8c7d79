import { Moon } from "lucide-react";
import { api, useQuery } from "@/api";
import { Button, formatTime, List, ListItem, Notice, perform, Switch, toast } from "@/ui";
import { AwaySummary } from "./AwaySummary";

const setAway = (on: boolean) =>
  perform(api.home.setAway(on), `Away is now ${on ? "on" : "off"}.`, () => api.home.setAway(!on), { quiet: true });

/** The switch, which stands beside the mode. */
export function AwaySwitch() {
  const status = useQuery(api.home.away, [], ["gate"]).data;
  const since = status?.since;
  return (
    <List>
      <ListItem
        icon={Moon}
        tone={since ? "accent" : "neutral"}
        title={since ? `Away since ${formatTime(since)}` : "Away"}
        description="What a guarded agent would ask you is refused at once, so its job goes on. Only an artifact store still waits. Switch it off to get a summary."
        actions={
          <Switch
            label="Away"
            hideLabel
            checked={!!since}
            disabled={!status}
            onChange={(on) => void setAway(on).catch(toast.error)}
          />
        }
      />
    </List>
  );
}

/** The offer of the switch after an unanswered ask, and the summary. */
export function AwayNews() {
  const status = useQuery(api.home.away, [], ["gate"]).data;
  if (!status) return null;
  return (
    <>
      {status.unanswered && (
        <Notice
          icon={Moon}
          title={`An agent waited for you in vain until ${formatTime(status.unanswered)}`}
          actions={
            <>
              <Button small onClick={() => setAway(true)}>
                Switch Away on
              </Button>
              <Button small variant="ghost" onClick={() => api.home.declineAway()}>
                Not now
              </Button>
            </>
          }
        >
          With Away on, a job does not wait for you.
        </Notice>
      )}
      {status.has_summary && <AwaySummary revision={status.revision} stillAway={!!status.since} />}
    </>
  );
}
