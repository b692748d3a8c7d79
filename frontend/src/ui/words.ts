// The window's words for the engine's terms, so that every screen says the same.
import {
  Ban,
  Blocks,
  BookOpen,
  Box,
  Check,
  CircleHelp,
  CircleSlash,
  Clock,
  FolderOutput,
  GitBranch,
  Globe,
  Hammer,
  Hand,
  PackageOpen,
  Pencil,
  Sparkles,
  SquareArrowOutUpRight,
  SquareTerminal,
  Trash2,
  UserCheck,
  UserX,
  type LucideIcon,
} from "lucide-react";
import type { effect, engine, history, zedrules } from "@/api";
import type { Tone } from "./layout";

interface Term {
  label: string;
  icon: LucideIcon;
}

export const verdicts: Record<engine.Verdict, Term & { meaning: string }> = {
  allow: { label: "Allow", icon: Check, meaning: "Runs without a prompt" },
  review: { label: "Review", icon: Sparkles, meaning: "The reviewer model decides" },
  ask: { label: "Ask", icon: Hand, meaning: "Waits for your answer" },
  deny: { label: "Deny", icon: Ban, meaning: "Never runs" },
};

export const zedVerdicts: Record<zedrules.Mode, engine.Verdict> = { allow: "allow", confirm: "ask", deny: "deny" };

export const outcomes: Record<history.Outcome, Term & { tone: Tone }> = {
  allowed: { label: "Allowed", icon: Check, tone: "allow" },
  denied: { label: "Denied", icon: Ban, tone: "deny" },
  waiting: { label: "Waiting", icon: Hand, tone: "ask" },
  "in-zed": { label: "Left to Zed", icon: SquareArrowOutUpRight, tone: "ask" },
  approved: { label: "You allowed", icon: UserCheck, tone: "allow" },
  refused: { label: "You denied", icon: UserX, tone: "deny" },
  unanswered: { label: "Unanswered", icon: Clock, tone: "ask" },
  cancelled: { label: "Cancelled", icon: CircleSlash, tone: "neutral" },
  unknown: { label: "Unknown", icon: CircleHelp, tone: "neutral" },
};

export const kinds: Record<effect.Kind, Term & { meaning: string }> = {
  read: { label: "Read", icon: BookOpen, meaning: "Read or search files" },
  edit: { label: "Edit", icon: Pencil, meaning: "Change project files in a way that can be undone" },
  build: { label: "Build", icon: Hammer, meaning: "Build, test and lint; local git that loses nothing" },
  contained: {
    label: "Contained",
    icon: Box,
    meaning: "Run unknown code, shut off from secrets, the network and other folders",
  },
  command: { label: "Command", icon: SquareTerminal, meaning: "Run any other command" },
  destroy: { label: "Destroy", icon: Trash2, meaning: "Lose what git or a rebuild cannot bring back" },
  outside: { label: "Outside", icon: FolderOutput, meaning: "Change files outside the project, or the system" },
  tool: { label: "Tool", icon: Blocks, meaning: "Use an MCP or unknown tool" },
  lookup: {
    label: "Lookup",
    icon: GitBranch,
    meaning: "Read the project's online repository, documentation or a server on this computer",
  },
  install: { label: "Install", icon: PackageOpen, meaning: "Fetch the dependencies that the project already declares" },
  network: { label: "Network", icon: Globe, meaning: "Add a package, fetch, push or publish" },
};

/** Completes "Decided by …". */
export const steps: Record<engine.Step, string> = {
  input: "a check of the call itself",
  zed: "a deny rule",
  unguarded: "a check that the model is guarded",
  secrets: "the protection of secrets",
  checkout: "a protected checkout",
  table: "the mode",
  confirm: "a rule that always asks",
  "protected-path": "a protected path",
  "allow-rule": "an allow rule",
  boundary: "one of your boundaries",
  reviewer: "the reviewer",
  "artifact-store": "an artifact store",
  sandbox: "a request to widen the sandbox",
  settings: "settings that cannot be read",
  approval: "your answer",
};

export const lists: Record<zedrules.List, string> = {
  always_allow: "Always allow",
  always_confirm: "Always ask",
  always_deny: "Always deny",
};

/** A mode's name as a title: "accept-edits" is "Accept edits". */
export const modeTitle = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("-", " ");

export const agentTitle = (agent?: string) => (!agent || agent === "zed" ? "Zed's agent" : agent);
