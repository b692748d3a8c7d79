import { Plus, Sparkles, Undo2 } from "lucide-react";
import { Activity, useEffect, useState } from "react";
import { api, useQuery, type rulekit, type screens } from "@/api";
import { Button, Loaded, offerUndo, Page, plural, preview, Tabs, toast, useArrival, useUnsaved } from "@/ui";
import { Approvals } from "./Approvals";
import { Changes } from "./Changes";
import { Editor } from "./Editor";
import { Impact } from "./Impact";
import { Presets } from "./Presets";
import { RuleDialog, type Editing } from "./RuleDialog";
import { Sandbox } from "./Sandbox";
import { Tester } from "./Tester";
import styles from "./Rules.module.css";

const descriptions = {
  rules: "Exceptions to your mode. Zed obeys those in its own settings even without Chaperone.",
  approvals: "What you answered with Always. None lifts what your mode or a rule denies.",
  sandbox: "What the commands of Zed's own agent can reach once they run.",
};

export default function Rules() {
  // Each step is what one click did, so that it can be taken back whole.
  const [steps, setSteps] = useState<rulekit.Edit[][]>([]);
  const [picked, setPicked] = useState<string>();
  const [chosenMode, setMode] = useState<string>();
  const [addedTools, setAddedTools] = useState<string[]>([]);
  const [open, setOpen] = useState<string | null>("terminal");
  const [editing, setEditing] = useState<Editing>();
  const [presets, setPresets] = useState(false);
  const [tab, setTab] = useState<"rules" | "approvals" | "sandbox">("rules");

  const seen = useQuery(api.rules.seen, [], ["settings"]).data;
  const approvals = useQuery(api.rules.approvals, tab === "approvals" ? [] : null, ["settings", "gate"]);
  const project = picked ?? seen?.projects[0] ?? "";
  // The rules are checked in the user's mode until they choose another, or a project that has another.
  const modes = useQuery(api.rules.modes, [project], ["settings"]).data ?? [];
  const mode = modes
    .slice(1)
    .find(({ name, projects }) => (chosenMode === undefined ? projects.includes(picked ?? "") : name === chosenMode));
  const draft: screens.Draft = { edits: steps.flat(), project, mode: mode?.name };
  const query = useQuery(api.rules.view, [draft, [...(seen?.mcp_tools ?? []), ...addedTools]], ["settings"]);
  const view = query.data;
  const changes = steps.length > 0 ? (view?.changes ?? 0) : 0;
  useUnsaved("rules", changes > 0);
  // Edits that cancel out must not come back to life when a file changes.
  if (steps.length > 0 && !query.loading && !query.error && changes === 0) setSteps([]);

  const edit = (edits: rulekit.Edit[]) => setSteps((before) => [...before, edits]);
  useEffect(() => (steps.length > 0 ? offerUndo(() => setSteps(steps.slice(0, -1))) : undefined), [steps]);

  useArrival("rules", ({ tool = "terminal", project }) => {
    setTab("rules");
    setOpen(tool);
    setAddedTools((tools) => [...tools, tool]);
    if (project) pick(project);
  });

  function pick(root: string) {
    setPicked(root);
    setMode(undefined);
  }

  function discard() {
    setSteps([]);
    toast("Discarded the unsaved changes.", () => Promise.resolve(setSteps((since) => [...steps, ...since])));
  }

  async function save() {
    const planning = api.rules.save(draft);
    await planning;
    void preview(planning, (saving) => ({
      title: `Save ${plural(saving.changes.length, "change")}?`,
      children: (
        <>
          <Impact saving={saving} />
          <Changes changes={saving.changes} />
        </>
      ),
    })).then((saved) => saved && setSteps([]));
  }

  return (
    <Page
      wide
      fill={tab === "rules"}
      title="Rules"
      description={descriptions[tab]}
      actions={
        tab === "rules" && (
          <>
            <Button icon={Sparkles} onClick={() => setPresets(true)}>
              Presets
            </Button>
            <Button icon={Plus} onClick={() => setEditing({ tool: open || "terminal", list: "always_allow" })}>
              Add a rule
            </Button>
          </>
        )
      }
      footer={
        changes > 0 && (
          <>
            <span className="grow" role="status">
              {plural(changes, "unsaved change")}
            </span>
            <Button variant="ghost" icon={Undo2} onClick={() => setSteps(steps.slice(0, -1))}>
              Undo last
            </Button>
            <Button onClick={discard}>Discard</Button>
            <Button variant="primary" onClick={save}>
              Review and save
            </Button>
          </>
        )
      }
    >
      <Tabs
        fill={tab === "rules"}
        label="Kind of rule"
        value={tab}
        onChange={setTab}
        options={[
          { value: "rules", label: "Allow, ask or deny" },
          { value: "approvals", label: "Approvals" },
          { value: "sandbox", label: "Sandbox" },
        ]}
      >
        {tab === "approvals" && <Loaded query={approvals}>{(list) => <Approvals approvals={list} />}</Loaded>}
        {tab === "sandbox" && <Sandbox />}
        <Activity mode={tab === "rules" ? "visible" : "hidden"}>
          <Loaded query={query}>
            {(view) => (
              <div className={styles.columns}>
                <Editor
                  {...{ view, draft, open, edit, modes }}
                  onMode={setMode}
                  servers={seen?.servers ?? []}
                  onOpen={setOpen}
                  onPresets={() => setPresets(true)}
                  onEdit={setEditing}
                  onAddTool={(tool) => {
                    setAddedTools([...addedTools, tool]);
                    setOpen(tool);
                  }}
                />
                <Tester
                  {...{ draft, open, edit }}
                  tools={view.tools}
                  projects={seen?.projects ?? []}
                  onProject={pick}
                />
                {editing && (
                  <RuleDialog
                    {...{ view, draft, editing }}
                    onClose={() => setEditing(undefined)}
                    onDone={(tool, edits) => {
                      edit(edits);
                      setOpen(tool);
                      setEditing(undefined);
                    }}
                  />
                )}
              </div>
            )}
          </Loaded>
        </Activity>
      </Tabs>
      {presets && <Presets {...{ draft, edit }} onClose={() => setPresets(false)} />}
    </Page>
  );
}
