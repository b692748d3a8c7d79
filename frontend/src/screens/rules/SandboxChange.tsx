import { Minus, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { api, type rulebook, type screens } from "@/api";
import { Code, List, ListItem, Notice, preview, Row } from "@/ui";

/** Shows what an edit of the sandbox would do, and offers to save it. It resolves once that is on screen. */
export async function previewSandbox(
  edit: rulebook.SandboxEdit,
  title: string,
  more: { children?: ReactNode; confirm?: string; danger?: boolean } = {},
) {
  const planning = api.rules.editSandbox(edit);
  await planning;
  void preview(planning, (plan) => ({
    ...more,
    title,
    tucked: true,
    children: <SandboxChange plan={plan}>{more.children}</SandboxChange>,
  }));
}

function SandboxChange({ plan, children }: { plan: screens.SandboxProposal; children: ReactNode }) {
  const rows = [
    { icon: Plus, title: "Every command may reach", names: plan.added.network_hosts },
    { icon: Plus, title: "Every command may change", names: plan.added.write_paths },
    { icon: Minus, title: "Taken off the sites", names: plan.removed.network_hosts },
    { icon: Minus, title: "Taken off the folders", names: plan.removed.write_paths },
  ].filter(({ names }) => names?.length);
  return (
    <>
      {rows.length > 0 && (
        <List label="In words">
          {rows.map(({ names, ...row }) => (
            <ListItem key={row.title} {...row}>
              <Row wrap gap={1}>
                {names?.map((name) => (
                  <Code key={name}>{name}</Code>
                ))}
              </Row>
            </ListItem>
          ))}
        </List>
      )}
      {children}
      {plan.warnings.map((warning, i) => (
        <Notice key={i} tone="ask">
          {warning}
        </Notice>
      ))}
      {plan.new_caches.length > 0 && <p className="muted">Saving makes the folders that do not exist yet.</p>}
      {plan.may_need_restart && (
        <Notice>Restart Zed afterwards. While it runs, it can miss a change to its settings.json.</Notice>
      )}
    </>
  );
}
