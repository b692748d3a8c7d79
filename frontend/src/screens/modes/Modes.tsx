import { api, useQuery } from "@/api";
import { Loaded, Page } from "@/ui";
import { Bypass } from "./Bypass";
import { Charts } from "./Charts";
import { ModeTable } from "./ModeTable";
import { Projects } from "./Projects";

export default function Modes() {
  const query = useQuery(api.modes.table, [], ["settings"]);
  return (
    <Page
      title="Modes"
      description="A mode gives each kind of action one answer. Secrets and your deny rules hold in all of them."
    >
      <Loaded query={query}>
        {(table) => (
          <>
            <ModeTable table={table} />
            <Charts current={table.current} />
            <Projects table={table} />
            <Bypass unlocked={table.bypass_unlocked} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
