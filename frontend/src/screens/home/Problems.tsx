import { CircleX, RotateCw, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { api, useQuery } from "@/api";
import { Button, Code, List, ListItem, Section, Visible } from "@/ui";

const shownAtFirst = 3;

export function Problems({ onCheck }: { onCheck: () => void }) {
  const query = useQuery(api.home.problems, [], ["settings"]);
  const [all, setAll] = useState(false);
  const problems = query.data ?? [];
  if (problems.length === 0) return null;
  const checkAgain = () => {
    query.reload();
    onCheck();
  };
  return (
    <Section
      title="Needs attention"
      actions={
        <>
          {!all && problems.length > shownAtFirst && (
            <Button small variant="ghost" onClick={() => setAll(true)}>
              Show all {problems.length}
            </Button>
          )}
          <Button small variant="ghost" icon={RotateCw} onClick={checkAgain}>
            Check again
          </Button>
        </>
      }
    >
      <List>
        {problems.slice(0, all ? undefined : shownAtFirst).map(({ file, line, message, mend, broken }, i) => (
          <ListItem
            key={i}
            icon={broken ? CircleX : TriangleAlert}
            tone={broken ? "deny" : "ask"}
            title={<Visible text={message} />}
            description={
              <>
                {file && <Code>{line ? `${file}:${line}` : file}</Code>} <Visible text={mend} />
              </>
            }
          />
        ))}
      </List>
    </Section>
  );
}
