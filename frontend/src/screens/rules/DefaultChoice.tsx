import type { rulekit, screens, zedrules } from "@/api";
import { Row, Segmented, verdicts, zedVerdicts } from "@/ui";
import { layerTitle } from "./words";

const modes: zedrules.Mode[] = ["allow", "confirm", "deny"];

/** The defaults that the control stands for: the chosen layer's, or else those of the user's active layers. */
const defaultsInView = (tool: screens.RuleTool, layers: screens.RuleLayer[], chosen: string) =>
  tool.defaults.filter(({ layer }) =>
    chosen ? layer === chosen : layers.some(({ name, active }) => name === layer && active),
  );

export const defaultInView = (tool: screens.RuleTool, layers: screens.RuleLayer[], chosen: string) =>
  defaultsInView(tool, layers, chosen).at(-1);

function meaning(tool: screens.RuleTool, mode?: zedrules.Mode) {
  if (tool.name === "" || tool.subject === "command") {
    if (mode === "deny") return "Whatever no rule allows is refused, in every mode.";
    const alone = mode === "allow" ? "runs it unasked" : mode || !tool.name ? "asks" : "uses its default for all tools";
    return `Your mode decides while Chaperone is guarding. Zed alone ${alone}.`;
  }
  if (!mode) return "Your mode decides.";
  return {
    allow: "It runs without a prompt or a review, unless your mode refuses it.",
    confirm: "You are asked, even where your mode would allow it.",
    deny: "It is refused, in every mode.",
  }[mode];
}

interface Props {
  tool: screens.RuleTool;
  layers: screens.RuleLayer[];
  layer: string;
  edit: (edits: rulekit.Edit[]) => void;
}

export function DefaultChoice({ tool, layers, layer, edit }: Props) {
  const inView = defaultsInView(tool, layers, layer);
  const current = inView.at(-1);
  const readOnly = layers.some(({ name, reader }) => name === layer && reader === "project");
  const label = tool.subject === "nothing" ? "Every call" : "When no rule matches";

  function choose(mode: zedrules.Mode | "unset") {
    if (mode === "unset") edit(inView.map((each) => ({ layer: each.layer, tool: tool.name })));
    else edit([{ layer: current?.layer ?? (layer || tool.home), tool: tool.name, default: mode }]);
  }

  const sources = (layer ? inView : tool.defaults).flatMap((each) => {
    const from = layers.find(({ name }) => name === each.layer);
    return from ? `${verdicts[zedVerdicts[each.mode]].label} in ${layerTitle(from)}.` : [];
  });
  return (
    <>
      <Row wrap justify="space-between">
        <h4>{label}</h4>
        <Segmented<zedrules.Mode | "unset">
          label={label}
          value={current?.mode ?? "unset"}
          options={[
            { value: "unset", label: "Not set", disabled: readOnly },
            ...modes.map((mode) => {
              const tone = zedVerdicts[mode];
              return { value: mode, label: verdicts[tone].label, tone, disabled: readOnly };
            }),
          ]}
          onChange={choose}
        />
      </Row>
      <p className="muted small">
        {meaning(tool, current?.mode)} {sources.join(" ")}
      </p>
    </>
  );
}
