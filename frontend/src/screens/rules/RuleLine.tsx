import { Pencil, Trash2 } from "lucide-react";
import { api, type rulekit, type screens } from "@/api";
import { Badge, Button, IconButton, Row, Words } from "@/ui";
import { Finding } from "./Finding";
import type { Editing } from "./RuleDialog";
import { layerTitle, scopeOf } from "./words";
import styles from "./Rules.module.css";

const states = { added: "New", changed: "Changed", removed: "Removed" };

interface Props {
  tool: screens.RuleTool;
  tools: screens.RuleTool[];
  row: screens.RuleRow;
  layer?: screens.RuleLayer;
  finding?: rulekit.Finding;
  draft: screens.Draft;
  edit: (edits: rulekit.Edit[]) => void;
  onEdit: (editing: Editing) => void;
}

export function RuleLine({ tool, tools, row, layer, finding, draft, edit, onEdit }: Props) {
  const { list, rule, words, state, also } = row;
  const place = { layer: row.layer, tool: tool.name, list };
  const copies = [tool.name, ...also].map((each) => ({ ...place, tool: each }));
  const name = [words.lead, ...words.texts].join(" ").slice(0, 120);

  async function change() {
    onEdit({ ...place, also, old: rule, recipe: await api.rules.read(tool.name, list, rule.pattern) });
  }

  return (
    <li className={styles.rule} data-state={state}>
      <Row>
        <div className="grow">
          <div className={styles.ruleWords} title={rule.pattern.slice(0, 1000)}>
            <Words words={words} />
          </div>
          <div className="muted small">
            {also.length > 0 && `${scopeOf(row, tool, tools)} · `}
            {layer ? layerTitle(layer) : row.layer}
            {rule.case_sensitive && " · matches case"}
          </div>
        </div>
        {state !== "saved" && <Badge tone={state === "removed" ? "neutral" : "accent"}>{states[state]}</Badge>}
        {state === "removed" ? (
          <Button
            small
            aria-label={`Restore ${name}`}
            onClick={() => edit(copies.map((each) => ({ ...each, new: rule })))}
          >
            Restore
          </Button>
        ) : (
          layer?.reader !== "project" && (
            <Row gap={0} className={styles.ruleActions}>
              <IconButton small icon={Pencil} label={`Edit ${name}`} onClick={change} />
              <IconButton
                small
                icon={Trash2}
                label={`Remove ${name}`}
                onClick={() => edit(copies.map((each) => ({ ...each, old: rule })))}
              />
            </Row>
          )
        )}
      </Row>
      {finding && <Finding {...{ finding, draft, edit }} />}
    </li>
  );
}
