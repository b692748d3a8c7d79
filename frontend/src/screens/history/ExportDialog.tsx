import { useEffect, useRef, useState } from "react";
import { api, type history, type Pending, type screens } from "@/api";
import { Checkbox, ChoiceCards, Dialog, plural, toast } from "@/ui";

interface Props {
  period: screens.Period;
  filter: history.Filter;
  /** True if the list shows only a part of the history. */
  filtered: boolean;
  onClose: () => void;
}

export function ExportDialog({ period, filter, filtered, onClose }: Props) {
  const [format, setFormat] = useState<history.Format>("csv");
  const [onlyShown, setOnlyShown] = useState(true);
  const running = useRef<Pending<screens.Exported>>(undefined);
  useEffect(() => () => running.current?.cancel(), []);

  async function run() {
    running.current = onlyShown ? api.history.export(format, period, filter) : api.history.export(format, "all", {});
    const { path, count } = await running.current;
    if (!path) return;
    onClose();
    toast(`Saved ${plural(count, "decision")} to ${path}.`);
  }

  return (
    <Dialog
      title="Export the history"
      description="Tokens and passwords are masked. Commands, paths and your requests are included."
      submit={{ label: "Export…", run }}
      onClose={onClose}
    >
      <ChoiceCards
        label="Format"
        min={180}
        value={format}
        onChange={setFormat}
        options={[
          { value: "csv", label: "Spreadsheet", description: "A CSV file with one row for each decision." },
          { value: "jsonl", label: "JSON lines", description: "Every detail, for scripts and other tools." },
        ]}
      />
      {filtered && (
        <Checkbox label="Only what the search and filters show" checked={onlyShown} onChange={setOnlyShown} />
      )}
    </Dialog>
  );
}
