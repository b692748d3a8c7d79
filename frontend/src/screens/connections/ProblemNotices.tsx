import type { settingswatch } from "@/api";
import { Code, Notice, Visible } from "@/ui";

export function ProblemNotices({ problems }: { problems: settingswatch.Problem[] }) {
  return problems.map(({ file, line, message, mend, broken }, i) => (
    <Notice key={i} tone={broken ? "deny" : "ask"} title={<Visible text={message} />}>
      <Code>{line ? `${file}:${line}` : file}</Code> <Visible text={mend} />
    </Notice>
  ));
}
