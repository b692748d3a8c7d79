import { CircleCheck, Trash2 } from "lucide-react";
import { api, type screens } from "@/api";
import { Button, commit, Empty, formatTime, List, ListItem, plural, Visible } from "@/ui";

export const whereItHolds = ({ project }: screens.ApprovalView) => (project ? `In ${project}` : "Everywhere");

function usage({ use: { count, last } }: screens.ApprovalView) {
  return last ? `Used ${plural(count, "time")}, last ${formatTime(last)}` : "Not used yet";
}

export function Approvals({ approvals }: { approvals: screens.ApprovalView[] }) {
  if (approvals.length === 0) {
    return (
      <Empty icon={CircleCheck} title="No approvals yet">
        Answer Always when an agent asks, and what you approved is listed here.
      </Empty>
    );
  }
  return (
    <List label="Approvals">
      {approvals.map((approval) => (
        <ListItem
          key={approval.id}
          title={<Visible text={approval.words} />}
          description={<Visible text={`${whereItHolds(approval)} · ${usage(approval)}`} />}
          actions={
            <Button small icon={Trash2} onClick={() => commit(api.rules.revoke(approval.id))}>
              Remove
            </Button>
          }
        />
      ))}
    </List>
  );
}
