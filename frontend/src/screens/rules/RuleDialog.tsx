import { useEffect, useRef, useState } from "react";
import { api, useQuery, type rulekit, type screens, type zedrules } from "@/api";
import {
  Button,
  Checkbox,
  Code,
  Dialog,
  Disclosure,
  Failure,
  lists,
  Row,
  Segmented,
  Select,
  Stack,
  TextField,
  VerdictBadge,
  verdicts,
  Words,
} from "@/ui";
import { FindingText } from "./Finding";
import { forms, layerTitle, listOrder, listVerdicts, subjects } from "./words";
import styles from "./Rules.module.css";

/** What the dialog opens with. With `old` it changes that rule, and otherwise adds one. */
export interface Editing {
  tool: string;
  list: zedrules.List;
  layer?: string;
  old?: zedrules.Rule;
  /** The other tools that hold a copy of `old`. */
  also?: string[];
  recipe?: rulekit.Recipe;
}

const layerHints: Record<rulekit.Reader, string> = {
  zed: "Zed obeys it even without Chaperone, and asks in its own prompt.",
  chaperone: "It holds while Chaperone is guarding, and asks by notification.",
  project: "",
};

const fieldLabels: Partial<Record<rulekit.Form, string>> = {
  raw: "Pattern",
  "in-folder": "Folder",
  "file-type": "Ending",
  named: "Name",
  website: "Website",
};

const wildcardHint = "A * stands for any text.";

const fieldHints: Partial<Record<rulekit.Form, string>> = {
  raw: "A regular expression, in Rust's syntax. It matches anywhere unless it has ^ and $.",
  "starts-with": wildcardHint,
  contains: wildcardHint,
  named: "A * stands for any part of a name.",
  "in-folder": "A * stands for any part of a name.",
};

interface Props {
  view: screens.RulesView;
  draft: screens.Draft;
  editing: Editing;
  onDone: (tool: string, edits: rulekit.Edit[]) => void;
  onClose: () => void;
}

export function RuleDialog({ view, draft, editing, onDone, onClose }: Props) {
  const { old, also = [] } = editing;
  const tools = view.tools.filter(({ name, subject }) => name && (subject !== "nothing" || name === editing.tool));
  const layers = view.layers.filter(({ reader }) => reader !== "project");
  const [toolName, setToolName] = useState(editing.tool);
  const [list, setList] = useState(editing.list);
  const [chosenLayer, setLayer] = useState(editing.layer);
  const [chosenForm, setForm] = useState(editing.recipe?.form);
  const [text, setText] = useState(editing.recipe?.text ?? "");
  const [caseSensitive, setCaseSensitive] = useState(old?.case_sensitive ?? false);
  const [withKin, setWithKin] = useState(!old || also.length > 0);
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => field.current?.focus(), []);

  const tool = tools.find(({ name }) => name === toolName);
  const layer = layers.find(({ name }) => name === chosenLayer) ?? layers.find(({ name }) => name === tool?.home);
  const form = tool?.forms.find((each) => each === chosenForm) ?? tool?.forms[0] ?? "raw";
  const subject = subjects[tool?.subject ?? "query"];
  const place = { layer: layer?.name ?? "", tool: toolName, list };
  const fields: screens.RuleForm = { ...place, recipe: { form, text }, case_sensitive: caseSensitive };
  // An allow rule never spreads to more tools than it had.
  const allowedIn = editing.list === "always_allow" ? also : [];
  const kin = (tool?.kin ?? []).filter((name) => list !== "always_allow" || allowedIn.includes(name));

  // The rule is checked among the others, without the one that it replaces.
  const holders = old ? [editing.tool, ...also] : [];
  const removal = holders.map((tool) => ({ layer: editing.layer ?? "", tool, list: editing.list, old }));
  const others = { ...draft, edits: [...draft.edits, ...removal] };
  const query = useQuery(api.rules.build, text.trim() ? [others, fields] : null);
  const built = query.data;

  async function done() {
    const { rule, advice, findings } = await api.rules.build(others, fields);
    if (!rule) throw new Error(advice);
    if (findings.some(({ fault }) => fault === "invalid")) throw new Error("Zed would reject this pattern.");
    const targets = [toolName, ...(withKin ? kin : [])];
    const inPlace = (tool: string) =>
      place.layer === editing.layer && list === editing.list && holders.includes(tool) && targets.includes(tool);
    onDone(toolName, [
      ...removal.filter(({ tool }) => !inPlace(tool)),
      ...targets.map((tool) => ({ ...place, tool, old: inPlace(tool) ? old : undefined, new: rule })),
    ]);
  }

  async function take(pattern: string) {
    const recipe = await api.rules.read(toolName, list, pattern);
    setForm(recipe.form);
    setText(recipe.text);
    field.current?.focus();
  }

  function chooseForm(next: rulekit.Form) {
    // The raw form starts from what the builder wrote.
    if (next === "raw" && built?.rule) setText(built.rule.pattern);
    setForm(next);
  }

  return (
    <Dialog
      title={old ? "Edit the rule" : "Add a rule"}
      onClose={onClose}
      submit={{ label: old ? "Change" : "Add", disabled: !text.trim(), run: done }}
    >
      <Segmented
        fill
        label="What happens"
        value={list}
        options={listOrder.toReversed().map((value) => {
          const tone = listVerdicts[value];
          return { value, label: lists[value], tone, icon: verdicts[tone].icon };
        })}
        onChange={setList}
      />
      <div className={styles.builder}>
        <Select
          label="Tool"
          value={toolName}
          options={tools.map(({ name, title }) => ({ value: name, label: title }))}
          onChange={setToolName}
        />
        <Select
          label="Match"
          value={form}
          options={(tool?.forms ?? []).map((value) => ({ value, label: forms[value] }))}
          onChange={chooseForm}
        />
        <TextField
          ref={field}
          mono
          className={styles.builderText}
          label={fieldLabels[form] ?? subject.label}
          placeholder={subject.examples[form]}
          hint={built?.caution || fieldHints[form]}
          error={built?.advice}
          value={text}
          onChange={setText}
        />
      </div>
      <div className={styles.readBack} role="status" aria-label="The rule in words">
        {built?.rule ? (
          <Stack gap={2}>
            <Row align="baseline">
              <VerdictBadge verdict={listVerdicts[list]} />
              <span className="grow">
                <Words words={built.words} />
              </span>
            </Row>
            {form !== "raw" && (
              <div className="muted small">
                Pattern: <Code plain>{built.rule.pattern}</Code>
              </div>
            )}
          </Stack>
        ) : (
          <span className="muted">The rule appears here in words as you type.</span>
        )}
      </div>
      {query.error && <Failure error={query.error} retry={query.reload} />}
      {built?.findings.map((finding, i) => (
        <FindingText key={i} finding={finding}>
          {finding.fixes.flatMap(({ label, edits: [only, ...more] }) => {
            const pattern = only?.new?.pattern;
            if (!pattern || more.length > 0) return [];
            return (
              <Button key={label} small onClick={() => take(pattern)}>
                {label}
              </Button>
            );
          })}
        </FindingText>
      ))}
      {kin.length > 0 && (
        <Stack gap={1}>
          <Checkbox label="Also for the other tools that change files" checked={withKin} onChange={setWithKin} />
          <p className="muted small">
            Terminal commands have rules of their own. To shut a folder off from those too, list it under Places.
          </p>
        </Stack>
      )}
      <Disclosure title="More options" open={old?.case_sensitive}>
        <Stack>
          <Checkbox label="Upper and lower case must match" checked={caseSensitive} onChange={setCaseSensitive} />
          <Select
            label="Keep it in"
            value={place.layer}
            hint={layer && layerHints[layer.reader]}
            options={layers.map((each) => ({ value: each.name, label: layerTitle(each) }))}
            onChange={setLayer}
          />
        </Stack>
      </Disclosure>
    </Dialog>
  );
}
