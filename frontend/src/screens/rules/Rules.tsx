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

export default function Rules() {
  // Each step is what one click did, so that it can be taken back whole.
  const [steps, setSteps] = useState<rulekit.Edit[][]>([]);
  const [picked, setPicked] = useState<string>();
  const [addedTools, setAddedTools] = useState<string[]>([]);
  const [open, setOpen] = useState<string | null>("terminal");
  const [editing, setEditing] = useState<Editing>();
  const [presets, setPresets] = useState(false);
  const [tab, setTab] = useState<"rules" | "approvals" | "sandbox">("rules");

  const seen = useQuery(api.rules.seen, [], ["settings"]).data;
  const approvals = useQuery(api.rules.approvals, tab === "approvals" ? [] : null, ["settings", "gate"]);
  const draft: screens.Draft = { edits: steps.flat(), project: picked ?? seen?.projects[0] ?? "" };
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
    if (project) setPicked(project);
  });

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
      description={
        tab === "approvals"
          ? "What you answered with Always. Each also covers later calls that do no more."
          : "Exceptions to your mode. Zed obeys them too, even without Chaperone."
      }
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
                  {...{ view, draft, open, edit }}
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
                  onProject={setPicked}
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
