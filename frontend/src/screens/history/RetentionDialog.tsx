import { Trash2 } from "lucide-react";
import { useState } from "react";
import { api, useQuery, type screens } from "@/api";
import { Button, Dialog, Failure, formatTime, Notice, plural, Select, toast } from "@/ui";

const usual = [7, 30, 90, 365];
const megabytes = new Intl.NumberFormat("en", { style: "unit", unit: "megabyte", maximumFractionDigits: 1 });

interface Props {
  summary: screens.HistorySummary;
  onDeleted: () => void;
  onClose: () => void;
}

export function RetentionDialog({ summary: { overview, keep_days: kept }, onDeleted, onClose }: Props) {
  const [days, setDays] = useState(kept);
  const [clearing, setClearing] = useState(false);
  const older = useQuery(api.history.olderThan, [days]);
  const doomed = older.data ?? 0;

  // What is deleted cannot come back, so only a change that deletes nothing offers Undo.
  async function finish(work: Promise<unknown>, message: string, undo?: () => Promise<unknown>) {
    await work;
    onDeleted();
    onClose();
    toast(message, undo);
  }

  if (clearing) {
    return (
      <Dialog
        key="clear"
        title={`Delete all ${plural(overview.total, "decision")}?`}
        description="This cannot be undone. Your rules and settings stay, and so does what you told agents in their threads."
        submit={{
          label: "Delete all",
          danger: true,
          run: () => finish(api.history.clear(), "The history is deleted."),
        }}
        onClose={() => setClearing(false)}
      />
    );
  }

  const choices = [...new Set([...usual, kept])].filter((n) => n > 0).sort((a, b) => a - b);
  const done = days ? `Decisions are now kept for ${plural(days, "day")}.` : "Decisions are now kept forever.";
  return (
    <Dialog
      title="How long to keep decisions"
      description={
        overview.oldest
          ? `The history goes back to ${formatTime(overview.oldest)} and takes ${megabytes.format(overview.bytes / 1e6)}. It stays on this computer.`
          : "The history stays on this computer."
      }
      submit={{
        label: doomed ? "Save and delete" : "Save",
        danger: doomed > 0,
        disabled: older.loading || !!older.error,
        run: () => finish(api.history.keep(days), done, doomed ? undefined : () => api.history.keep(kept)),
      }}
      actions={
        <Button variant="ghost" icon={Trash2} disabled={!overview.total} onClick={() => setClearing(true)}>
          Delete all…
        </Button>
      }
      onClose={onClose}
    >
      <Select
        label="Keep decisions"
        value={String(days)}
        options={[
          { value: "0", label: "Forever" },
          ...choices.map((n) => ({ value: String(n), label: `For ${plural(n, "day")}` })),
        ]}
        onChange={(value) => setDays(Number(value))}
        hint={days > 0 && "A thread that is idle for that long is forgotten too, with what you said in it."}
      />
      {older.error && <Failure error={older.error} retry={older.reload} />}
      {doomed > 0 && (
        <Notice tone="ask">{plural(doomed, "older decision")} will be deleted now. This cannot be undone.</Notice>
      )}
    </Dialog>
  );
}
