import { ListFilter, Search, X } from "lucide-react";
import { useId, useState } from "react";
import type { history, screens } from "@/api";
import {
  agentTitle,
  baseName,
  Button,
  modeTitle,
  outcomes,
  plural,
  Row,
  Select,
  Stack,
  steps,
  TextField,
  type Option,
} from "@/ui";
import styles from "./History.module.css";

/** What the user has picked. An empty text leaves its field open. */
export interface Choices {
  search: string;
  period: screens.Period;
  outcome: history.Outcome | "";
  project: string;
  agent: string;
  tool: string;
  mode: string;
  step: string;
  thread: string;
}

const noDetails = { project: "", agent: "", tool: "", mode: "", step: "", thread: "" };

export const noChoices: Choices = { search: "", period: "all", outcome: "", ...noDetails };

export function toFilter({ search, outcome, project, agent, tool, mode, step, thread }: Choices): history.Filter {
  return { search, outcomes: outcome ? [outcome] : [], project, agent, tool, mode, step, thread };
}

const periods: Option<screens.Period>[] = [
  { value: "all", label: "All time" },
  { value: "today", label: "Today" },
  { value: "week", label: "Last 7 days" },
  { value: "month", label: "Last 30 days" },
  { value: "quarter", label: "Last 90 days" },
];

const outcomeOptions: Option<Choices["outcome"]>[] = [
  { value: "", label: "Any outcome" },
  ...Object.entries(outcomes).map(([value, { label }]) => ({ value: value as history.Outcome, label })),
];

interface Props {
  choices: Choices;
  overview: history.Overview;
  /** Unset while nothing is filtered. */
  matches?: screens.Matches;
  onChange: (next: Choices) => void;
}

export function FilterBar({ choices, overview, matches, onChange }: Props) {
  const [more, setMore] = useState(false);
  const moreId = useId();
  const set = (change: Partial<Choices>) => onChange({ ...choices, ...change });
  const details = Object.keys(noDetails).filter((key) => choices[key as keyof Choices]).length;

  // A project is known by its last name, unless another has the same.
  const projectTitle = (path: string) =>
    overview.projects.some((other) => other !== path && baseName(other) === baseName(path)) ? path : baseName(path);

  const select = (
    key: keyof typeof noDetails,
    label: string,
    any: string,
    values: string[],
    title = (v: string) => v,
  ) => (
    <Select
      hideLabel
      label={label}
      value={choices[key]}
      options={[{ value: "", label: any }, ...values.toSorted().map((value) => ({ value, label: title(value) }))]}
      onChange={(value) => set({ [key]: value })}
    />
  );

  return (
    <Stack gap={2} role="search" aria-label="Decisions">
      <Row>
        <TextField
          hideLabel
          className="grow"
          label="Search"
          icon={Search}
          placeholder="Search commands, requests and reasons"
          value={choices.search}
          onChange={(search) => set({ search })}
          onKeyDown={(event) => event.key === "Escape" && set({ search: "" })}
        />
        <span role="status" className={`muted small numeric ${styles.matches}`}>
          {matches && `${matches.more ? "Over " : ""}${plural(matches.count, "match", "matches")}`}
        </span>
        {choices.thread && (
          <Button icon={X} title="Show every thread again" onClick={() => set({ thread: "" })}>
            One thread
          </Button>
        )}
        <Select
          hideLabel
          label="Outcome"
          value={choices.outcome}
          options={outcomeOptions}
          onChange={(outcome) => set({ outcome })}
        />
        <Select
          hideLabel
          label="Period"
          value={choices.period}
          options={periods}
          onChange={(period) => set({ period })}
        />
        <Button icon={ListFilter} aria-expanded={more} aria-controls={moreId} onClick={() => setMore(!more)}>
          Filters{details > 0 && ` (${details})`}
        </Button>
      </Row>
      <div id={moreId} className={styles.details} hidden={!more}>
        {select("project", "Project", "Any project", overview.projects, projectTitle)}
        {select("agent", "Agent", "Any agent", overview.agents, agentTitle)}
        {select("tool", "Tool", "Any tool", overview.tools)}
        {select("mode", "Mode", "Any mode", overview.modes, modeTitle)}
        {select(
          "step",
          "Decided by",
          "By anything",
          Object.keys(steps),
          (step) => `By ${steps[step as keyof typeof steps]}`,
        )}
        <Button variant="ghost" disabled={details === 0} onClick={() => set(noDetails)}>
          Clear
        </Button>
      </div>
    </Stack>
  );
}
