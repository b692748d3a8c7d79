import { Minus, Pencil, Plus } from "lucide-react";
import type { screens } from "@/api";
import { List, ListItem, lists, verdicts, Visible, Words, zedVerdicts } from "@/ui";

/** What saving will do, in words. */
export function Changes({ changes }: { changes: screens.RuleChange[] }) {
  return (
    <List label="In words">
      {changes.map((change, i) => (
        <Change key={i} {...change} />
      ))}
    </List>
  );
}

function Change({ tool, list, old, new: added, default: mode }: screens.RuleChange) {
  const words = added ?? old;
  const where = <Visible text={tool || "All tools"} />;
  if (!list || !words) {
    const value = mode ? verdicts[zedVerdicts[mode]].label : "Not set";
    return <ListItem icon={Pencil} title={`When no rule matches: ${value}`} description={where} />;
  }
  const [icon, verb] = !added ? [Minus, "Removed from"] : old ? [Pencil, "Changed in"] : [Plus, "Added to"];
  return (
    <ListItem
      icon={icon}
      title={<Words words={words} />}
      description={
        <>
          {verb} {lists[list]} · {where}
          {old && added && (
            <>
              {" "}
              · Before: <Words words={old} />
            </>
          )}
        </>
      }
    />
  );
}
