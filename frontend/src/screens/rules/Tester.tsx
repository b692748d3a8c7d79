import { useId, useState } from "react";
import { api, useQuery, type rulekit, type screens } from "@/api";
import {
  baseName,
  Button,
  Checkbox,
  Disclosure,
  Notice,
  Row,
  Select,
  Stack,
  TextArea,
  TextField,
  toast,
  useArrival,
} from "@/ui";
import { TrialResult } from "./TrialResult";
import { subjects } from "./words";
import styles from "./Rules.module.css";

interface Props {
  draft: screens.Draft;
  tools: screens.RuleTool[];
  projects: string[];
  /** The tool that is open in the editor. The tester follows it while nothing is typed. */
  open: string | null;
  onProject: (root: string) => void;
  edit: (edits: rulekit.Edit[]) => void;
}

const blank: screens.Trial = { tool: "terminal", text: "", destination: "", request: "", external: false };

// No root is a relative path, so this cannot be one.
const pick = "pick";

export function Tester({ draft, tools, projects, open, onProject, edit }: Props) {
  const id = useId();
  const [trial, setTrial] = useState(blank);
  const set = (fields: Partial<screens.Trial>) => setTrial({ ...trial, ...fields });
  const [followed, setFollowed] = useState(open);
  if (followed !== open) {
    setFollowed(open);
    if (open && !trial.text) set({ tool: open });
  }
  useArrival("rules", ({ tool = "terminal", text = "", request = "", external }) =>
    setTrial({ ...blank, tool, text, request, external: !!external }),
  );

  const kind = tools.find(({ name }) => name === trial.tool)?.subject ?? "query";
  const subject = subjects[kind];
  const moves = trial.tool === "copy_path" || trial.tool === "move_path";
  const complete = kind === "nothing" || (trial.text.trim() !== "" && (!moves || trial.destination.trim() !== ""));
  const query = useQuery(api.rules.test, complete ? [draft, trial] : null, ["settings"]);

  function chooseProject(root: string) {
    if (root !== pick) return onProject(root);
    api.app.pickFolder("Choose a project").then((folder) => folder && onProject(folder), toast.error);
  }

  return (
    <section className={`card card-flush ${styles.tester}`} aria-labelledby={id}>
      <Stack className={styles.trial} gap={2}>
        <Row justify="space-between">
          <h2 id={id}>Test your rules</h2>
          <Select
            hideLabel
            className={styles.toolChoice}
            label="Tool to test"
            value={trial.tool}
            options={tools.flatMap(({ name, title }) => (name ? { value: name, label: title } : []))}
            onChange={(tool) => set({ tool })}
          />
        </Row>
        <TextArea
          mono
          hideLabel
          rows={2}
          label={subject.label}
          placeholder={kind === "nothing" ? "Arguments as JSON, if any" : subject.label}
          value={trial.text}
          onChange={(text) => set({ text })}
        />
        {moves && (
          <TextField
            mono
            hideLabel
            label="Destination"
            placeholder="Destination"
            value={trial.destination}
            onChange={(destination) => set({ destination })}
          />
        )}
        <Disclosure title={`Request and project${draft.project ? `: ${baseName(draft.project)}` : ""}`}>
          <Stack gap={2}>
            <TextField
              label="What you asked the agent"
              placeholder="Publish my branch"
              value={trial.request}
              onChange={(request) => set({ request })}
            />
            <Select
              label="Project"
              value={draft.project}
              options={[
                ...[...new Set([...projects, draft.project])].flatMap((root) =>
                  root ? { value: root, label: baseName(root) } : [],
                ),
                { value: "", label: "An empty project" },
                { value: pick, label: "Choose a folder…" },
              ]}
              onChange={chooseProject}
            />
            <Checkbox
              label="From an external agent"
              checked={trial.external}
              onChange={(external) => set({ external })}
            />
          </Stack>
        </Disclosure>
      </Stack>
      {query.error ? (
        <div className={styles.answer}>
          <Notice tone="ask">{query.error}</Notice>
        </div>
      ) : query.data ? (
        <TrialResult {...{ draft, trial, edit }} result={query.data} current={!query.loading} />
      ) : (
        <div className={styles.answer}>
          <p className="muted">See what would happen as you type, with your unsaved changes. Nothing is run.</p>
          <Row wrap>
            {subject.samples.map((text) => (
              <Button key={text} small className="mono" onClick={() => set({ text })}>
                {text}
              </Button>
            ))}
          </Row>
        </div>
      )}
    </section>
  );
}
