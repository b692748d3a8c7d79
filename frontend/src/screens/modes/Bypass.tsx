import { Lock, ShieldOff } from "lucide-react";
import { useState } from "react";
import { api } from "@/api";
import { Button, commit, Dialog, List, ListItem, Notice, Section, TextField } from "@/ui";

export function Bypass({ unlocked }: { unlocked: boolean }) {
  const [asking, setAsking] = useState(false);
  return (
    <Section title="Bypass">
      <List>
        <ListItem
          icon={unlocked ? ShieldOff : Lock}
          tone={unlocked ? "deny" : "neutral"}
          title={unlocked ? "Bypass is unlocked" : "Bypass is locked"}
          description="It lets an agent do almost anything unasked. It is meant for a machine or container that you can throw away."
          actions={
            <Button onClick={() => (unlocked ? commit(api.modes.lockBypass()) : setAsking(true))}>
              {unlocked ? "Lock" : "Unlock…"}
            </Button>
          }
        />
      </List>
      {asking && <Unlock onClose={() => setAsking(false)} />}
    </Section>
  );
}

function Unlock({ onClose }: { onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const run = () => commit(api.modes.unlockBypass()).then(onClose);
  return (
    <Dialog
      title="Unlock Bypass?"
      description="Unlocking only lets you choose it. Your mode stays as it is."
      onClose={onClose}
      submit={{ label: "Unlock Bypass", danger: true, disabled: typed.trim().toLowerCase() !== "bypass", run }}
    >
      <Notice tone="ask" title="In Bypass, an agent can do these without asking">
        Delete your work, change files anywhere on this computer, push and publish, and write to protected checkouts and
        artifact stores. Secrets and your deny and confirm rules still hold.
      </Notice>
      <TextField label="Type “bypass” to go on" value={typed} onChange={setTyped} />
    </Dialog>
  );
}
