import { Globe, Lock, LockOpen } from "lucide-react";
import { api, useQuery, type screens } from "@/api";
import { ListItem } from "@/ui";

/** A row that says whether anything leaves this computer. It says nothing until it knows. */
export function Reach({ choice }: { choice: screens.ReviewerChoice }) {
  const { data: reach, loading, error } = useQuery(api.reviewer.reach, [choice]);
  if (!reach || loading || error) return null;
  if (reach.host) {
    return (
      <ListItem
        icon={reach.unencrypted ? LockOpen : Globe}
        tone={reach.unencrypted ? "ask" : "accent"}
        title={`Reviews leave this computer, for ${reach.host}`}
        description={`It gets your messages to the agent and the actions under review${
          reach.unencrypted ? ", over a connection that is not encrypted" : ""
        }. A provider may charge for each request.`}
      />
    );
  }
  return (
    <ListItem
      icon={Lock}
      tone="allow"
      title={reach.relay ? "Reviews go to a server on this computer" : "Nothing leaves this computer"}
      description={reach.relay ? "Nothing leaves it, unless that server passes requests on." : "The model runs here."}
    />
  );
}
