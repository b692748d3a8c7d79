import { BookOpen, Package } from "lucide-react";
import type { rulebook } from "@/api";
import { Badge, Disclosure, List, ListItem, Notice, Row, Section, Switch, toast, Visible } from "@/ui";
import { previewSandbox } from "./SandboxChange";

export function SandboxPresets({ presets }: { presets: rulebook.SandboxPreset[] }) {
  const others = presets.filter((preset) => !preset.suggested);
  return (
    <Section title="Presets" description="What a package manager needs to fetch packages, and well-known manuals.">
      <Presets label="Suggested presets" presets={presets.filter((preset) => preset.suggested)} />
      {others.length > 0 && (
        <Disclosure title="Package managers that your recent projects do not use">
          <Presets label="Other presets" presets={others} />
        </Disclosure>
      )}
    </Section>
  );
}

function Presets({ label, presets }: { label: string; presets: rulebook.SandboxPreset[] }) {
  return (
    <List label={label}>
      {presets.map((preset, i) => (
        <Preset key={i} {...preset} />
      ))}
    </List>
  );
}

function Preset({ title, projects, opens, limit, on, switch: edit }: rulebook.SandboxPreset) {
  const caches = opens.write_paths ?? [];
  const children = !on && (
    <>
      {caches.length > 0 && (
        <p>All your projects share these downloads, so a harmful command in one could alter what another installs.</p>
      )}
      {limit && <Notice tone="ask">{limit}</Notice>}
    </>
  );
  const turn = () =>
    void previewSandbox(edit, `Turn ${on ? "off" : "on"} “${title}”?`, { children }).catch(toast.error);
  return (
    <ListItem
      icon={caches.length + projects.length > 0 ? Package : BookOpen}
      tone={on ? "accent" : "neutral"}
      title={
        <Row wrap>
          <Visible text={title} />
          {projects.length > 0 && (
            <Badge tone="accent">
              <Visible text={`Used by ${projects.join(", ")}`} />
            </Badge>
          )}
        </Row>
      }
      description={<Visible text={[...(opens.network_hosts ?? []), ...caches].join(", ")} />}
      actions={<Switch hideLabel label={title} checked={on} onChange={turn} />}
    />
  );
}
