import type { engine } from "@/api";
import { Code, Notice, Visible } from "@/ui";

export function ProblemNotices({ problems }: { problems: engine.Problem[] }) {
  return problems.map(({ file, line, message, mend, broken }, i) => (
    <Notice key={i} tone={broken ? "deny" : "ask"} title={<Visible text={message} />}>
      <Code>{line ? `${file}:${line}` : file}</Code> <Visible text={mend} />
    </Notice>
  ));
}
