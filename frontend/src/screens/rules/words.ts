import {
  Blocks,
  BookOpen,
  Copy,
  FilePen,
  FilePlus,
  FileSearch,
  FolderInput,
  FolderOpen,
  FolderPlus,
  Globe,
  GraduationCap,
  Layers,
  Search,
  SquareTerminal,
  TextSearch,
  Trash2,
  type LucideIcon,
} from "lucide-react";
import type { engine, rulekit, screens, zedrules } from "@/api";

const icons = new Map<string, LucideIcon>([
  ["", Layers],
  ["terminal", SquareTerminal],
  ["edit_file", FilePen],
  ["write_file", FilePlus],
  ["delete_path", Trash2],
  ["move_path", FolderInput],
  ["copy_path", Copy],
  ["create_directory", FolderPlus],
  ["read_file", BookOpen],
  ["list_directory", FolderOpen],
  ["grep", TextSearch],
  ["find_path", FileSearch],
  ["fetch", Globe],
  ["search_web", Search],
  ["skill", GraduationCap],
]);

export const iconOf = (tool: string) => ({ icon: icons.get(tool) ?? Blocks });

/** Whether the tool is one of Zed's usual ones, and not an MCP tool or an unknown name. */
export const isBuiltIn = (tool: string) => icons.has(tool);

/** The lists in the order in which they are consulted. */
export const listOrder: zedrules.List[] = ["always_deny", "always_confirm", "always_allow"];

export const listVerdicts: Record<zedrules.List, engine.Verdict> = {
  always_deny: "deny",
  always_confirm: "ask",
  always_allow: "allow",
};

export const faults: Record<rulekit.Fault, string> = {
  invalid: "Invalid in Zed",
  "never-matches": "Can never match",
  misread: "Matches more than it says",
  shadowed: "Shadowed",
  "too-broad": "Too broad",
  "no-effect": "No effect in this mode",
  "ignored-by-zed": "Ignored by Zed",
  "stops-auto": "Keeps Auto from deciding",
};

export const forms: Record<rulekit.Form, string> = {
  "starts-with": "Starts with",
  exactly: "Is exactly",
  contains: "Contains",
  "in-folder": "In folder",
  "file-type": "File type",
  named: "Named",
  website: "Website",
  raw: "Pattern",
};

/** What a tool's rules are about, with an example for the tester and for each form of the builder. */
export const subjects: Record<
  rulekit.Subject,
  { label: string; samples: string[]; examples: Partial<Record<rulekit.Form, string>> }
> = {
  command: {
    label: "Command",
    samples: ["git status && npm test", "git push --force", "rm -rf src", "cat .env"],
    examples: { "starts-with": "git push", exactly: "make deploy", contains: "--force", raw: "^git\\s+push(\\s|$)" },
  },
  path: {
    label: "Path",
    samples: ["README.md", ".env", "/etc/hosts"],
    examples: {
      "in-folder": "db/migrations",
      "file-type": "sql, csv",
      named: "package.json or *.test.js",
      contains: "generated",
      exactly: "my-project/README.md",
      raw: "\\.min\\.js$",
    },
  },
  address: {
    label: "Address",
    samples: ["https://docs.rs/serde", "https://example.com"],
    examples: {
      website: "docs.rs or *.python.org",
      "starts-with": "github.com/zed-industries",
      contains: "token=",
      exactly: "https://example.com/status",
      raw: "^http://",
    },
  },
  query: { label: "Text", samples: ["how to write a commit message"], examples: { contains: "password" } },
  skill: { label: "Skill", samples: ["deploy"], examples: { named: "deploy", contains: "/.agents/" } },
  nothing: { label: "Arguments", samples: ["{}"], examples: { raw: "^$" } },
};

export function layerTitle({ name, reader, active }: screens.RuleLayer) {
  const owner = { zed: "Zed's", chaperone: "Chaperone's", project: "The project's" }[reader];
  return `${owner} ${name}${active ? "" : ", not in force"}`;
}

/** Says which tools a rule with copies holds for. */
export function scopeOf({ also }: screens.RuleRow, tool: screens.RuleTool, tools: screens.RuleTool[]) {
  if (also.length === tool.kin.length) return "For all tools that change files";
  const holders = tools.filter(({ name }) => name === tool.name || also.includes(name));
  return `For ${holders.map(({ title }) => title).join(", ")}`;
}

export const toolTitle = (tool: screens.RuleTool) => (tool.name === "" ? "Zed's default for all tools" : tool.title);
