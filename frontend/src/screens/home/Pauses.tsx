import { Pause, Play } from "lucide-react";
import { api, useQuery, type gate } from "@/api";
import { baseName, Button, List, ListItem, perform, plural, Section, Visible } from "@/ui";

export function Pauses() {
  const pauses = useQuery(api.home.pauses, [], ["gate"]).data ?? [];
  if (pauses.length === 0) return null;
  const resume = (pause: gate.Pause) =>
    perform(api.home.resume(pause.thread), "The reviewer decides in that thread again.", () =>
      api.home.pauseAgain(pause),
    );
  return (
    <Section
      title="Paused threads"
      description="The reviewer kept denying calls here, so you are asked in its place until you resume."
    >
      <List>
        {pauses.map(({ thread, request, workspace, denials }) => (
          <ListItem
            key={thread}
            icon={Pause}
            tone="ask"
            title={<div className="truncate">{request ? `“${request.slice(0, 200)}”` : "A thread"}</div>}
            description={<Visible text={[...workspace.map(baseName), plural(denials, "denial")].join(" · ")} />}
            actions={
              <Button icon={Play} onClick={() => resume({ thread, request, workspace, denials })}>
                Resume
              </Button>
            }
          />
        ))}
      </List>
    </Section>
  );
}
