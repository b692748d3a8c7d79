import { Plus } from "lucide-react";
import { useState } from "react";
import { api, useQuery } from "@/api";
import { Button, Loaded, Page } from "@/ui";
import { Bypass } from "./Bypass";
import { Charts } from "./Charts";
import { ModeTable } from "./ModeTable";
import { NewMode } from "./NewMode";
import { Projects } from "./Projects";
import { Sites } from "./Sites";

export default function Modes() {
  const query = useQuery(api.modes.table, [], ["settings"]);
  const [adding, setAdding] = useState(false);
  return (
    <Page
      title="Modes"
      description="A mode gives each kind of action one answer. Click a cell to change it."
      actions={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          New mode…
        </Button>
      }
    >
      <Loaded query={query}>
        {(table) => (
          <>
            <ModeTable table={table} />
            <Charts current={table.current} />
            <Projects table={table} />
            <Sites mode={table.rows.find(({ name }) => name === table.current)} />
            <Bypass unlocked={table.bypass_unlocked} />
            {adding && <NewMode table={table} onClose={() => setAdding(false)} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
