import { ChevronRight, Plus, TriangleAlert } from "lucide-react";
import { useId, useRef, useState } from "react";
import type { rulekit, screens, zedrules } from "@/api";
import { Badge, Button, formatCount, lists, plural, Row, VerdictBadge, verdicts, Visible, zedVerdicts } from "@/ui";
import { DefaultChoice, defaultInView } from "./DefaultChoice";
import { Finding } from "./Finding";
import type { Editing } from "./RuleDialog";
import { RuleLine } from "./RuleLine";
import { iconOf, listOrder, listVerdicts, toolTitle } from "./words";
import styles from "./Rules.module.css";

/** What the search and the filters leave of a tool. */
export interface Shown {
  tool: screens.RuleTool;
  rules: screens.RuleRow[];
  findings: rulekit.Finding[];
  withDefault: boolean;
  narrowed: boolean;
}

export const isAbout = (finding: rulekit.Finding, row: screens.RuleRow) =>
  finding.rule?.pattern === row.rule.pattern &&
  finding.rule.case_sensitive === row.rule.case_sensitive &&
  finding.layer === row.layer &&
  finding.list === row.list &&
  row.state !== "removed";

interface Props {
  shown: Shown;
  draft: screens.Draft;
  layers: screens.RuleLayer[];
  tools: screens.RuleTool[];
  /** The layer that the editor is limited to, if any. */
  layer: string;
  open: boolean;
  onToggle: () => void;
  edit: (edits: rulekit.Edit[]) => void;
  onEdit: (editing: Editing) => void;
}

export function ToolEntry(props: Props) {
  const { shown, draft, layers, layer, open, onToggle, edit } = props;
  const { tool, rules, findings } = shown;
  const id = useId();
  const header = useRef<HTMLButtonElement>(null);
  const { icon: Icon } = iconOf(tool.name);
  const count = rules.filter((row) => row.state !== "removed").length;
  const faults = findings.filter((finding) => !finding.note).length;
  const fallback = defaultInView(tool, layers, layer);
  // An MCP tool's patterns never see its arguments, so its lists show only if they hold something.
  const offersLists = tool.name !== "" && tool.subject !== "nothing" && !shown.narrowed;

  // The button that was pressed may vanish with its rule, and must not take the focus along.
  function editAndKeepFocus(edits: rulekit.Edit[]) {
    edit(edits);
    header.current?.focus({ preventScroll: true });
  }

  return (
    <li>
      <h3>
        <button ref={header} className={styles.tool} aria-expanded={open} aria-controls={id} onClick={onToggle}>
          <Icon />
          <span className="grow truncate">
            <Visible text={toolTitle(tool)} />
          </span>
          {tool.unsaved && <Badge tone="accent">Unsaved</Badge>}
          {faults > 0 && (
            <Badge tone="ask" icon={TriangleAlert}>
              {formatCount(faults)}
              <span className="sr-only"> to look at</span>
            </Badge>
          )}
          {fallback && !open && <VerdictBadge verdict={zedVerdicts[fallback.mode]} />}
          {count > 0 && <span className="muted small">{plural(count, "rule")}</span>}
          <ChevronRight className={styles.chevron} />
        </button>
      </h3>
      <div id={id} hidden={!open} className={styles.toolBody} role="group" aria-label={toolTitle(tool)}>
        {open &&
          listOrder.map((list) => {
            const rows = rules.filter((row) => row.list === list);
            return (
              (offersLists || rows.length > 0) && (
                <RuleList key={list} {...props} {...{ list, rows }} edit={editAndKeepFocus} />
              )
            );
          })}
        {open && shown.withDefault && (
          <div className={styles.fallback}>
            <DefaultChoice {...{ tool, layers, layer, edit }} />
            {findings.map(
              (finding, i) => !finding.rule && <Finding key={i} {...{ finding, draft }} edit={editAndKeepFocus} />,
            )}
          </div>
        )}
      </div>
    </li>
  );
}

const shownAtFirst = 25;

function RuleList(props: Props & { list: zedrules.List; rows: screens.RuleRow[] }) {
  const { shown, draft, layers, tools, layer, list, rows, edit, onEdit } = props;
  const [all, setAll] = useState(false);
  const { tool } = shown;
  const { icon: Icon } = verdicts[listVerdicts[list]];
  const visible = rows.filter((row, i) => all || i < shownAtFirst || row.state !== "saved");
  return (
    <div className={styles.ruleList}>
      <Row data-tone={listVerdicts[list]}>
        <Icon className="toned" />
        <h4 className="grow">{lists[list]}</h4>
        <Button
          small
          variant="ghost"
          icon={Plus}
          aria-label={`Add to ${lists[list]}`}
          onClick={() => onEdit({ tool: tool.name, list, layer })}
        >
          Add
        </Button>
      </Row>
      {rows.length > 0 && (
        <ul aria-label={lists[list]}>
          {visible.map((row, i) => (
            <RuleLine
              key={i}
              {...{ tool, tools, row, draft, edit, onEdit }}
              layer={layers.find(({ name }) => name === row.layer)}
              finding={shown.findings.find((finding) => isAbout(finding, row))}
            />
          ))}
          {visible.length < rows.length && (
            <li>
              <Button small variant="ghost" onClick={() => setAll(true)}>
                Show all {formatCount(rows.length)}
              </Button>
            </li>
          )}
        </ul>
      )}
    </div>
  );
}
