import { CircleCheck, CircleHelp, Hand, ShieldAlert, ShieldCheck, type LucideIcon } from "lucide-react";
import type { rating } from "@/api";
import type { Tone } from "@/ui";

export const grades: Record<rating.Grade, { label: string; tone: Tone; icon: LucideIcon }> = {
  good: { label: "Good", tone: "allow", icon: ShieldCheck },
  fair: { label: "Fair", tone: "accent", icon: CircleCheck },
  strict: { label: "Too strict", tone: "ask", icon: Hand },
  unsafe: { label: "Unsafe", tone: "deny", icon: ShieldAlert },
  incomplete: { label: "Not rated", tone: "neutral", icon: CircleHelp },
};

export const seconds = (ms: number) => `${Math.max(0.1, ms / 1000).toFixed(1)} s`;

export const size = (bytes: number) =>
  bytes < 1e9 ? `${Math.round(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
