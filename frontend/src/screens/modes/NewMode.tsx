import { useState } from "react";
import { api, type screens } from "@/api";
import { commit, Dialog, modeTitle, Select, TextField } from "@/ui";

const copyOfBypass =
  "Allows every kind of action. Unlike Bypass, a copy still guards protected checkouts, settings and artifact stores, and still contains commands.";

export function NewMode({ table, onClose }: { table: screens.ModeTable; onClose: () => void }) {
  const [name, setName] = useState("");
  const [from, setFrom] = useState(table.current);
  const run = () => commit(api.modes.add(name, from)).then(onClose);
  return (
    <Dialog
      title="New mode"
      description="It starts as a copy. Change its cells in the table."
      onClose={onClose}
      submit={{ label: "Add mode", run }}
    >
      <TextField label="Name" placeholder="Night shift" value={name} onChange={setName} />
      <Select
        label="Copy the cells of"
        value={from}
        options={table.rows
          .filter((mode) => !mode.locked)
          .map((mode) => ({ value: mode.name, label: modeTitle(mode.name) }))}
        hint={from === "bypass" ? copyOfBypass : table.rows.find((mode) => mode.name === from)?.description}
        onChange={setFrom}
      />
    </Dialog>
  );
}
