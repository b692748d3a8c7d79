import {
  Bot,
  Cable,
  FolderLock,
  Grid3x3,
  History,
  House,
  ListChecks,
  MessagesSquare,
  Settings,
  type LucideIcon,
} from "lucide-react";
import { lazy, type ComponentType } from "react";
import type { ScreenId } from "@/ui";
import Home from "./home/Home";

export interface Screen {
  id: ScreenId;
  title: string;
  icon: LucideIcon;
  view: ComponentType;
}

// Home comes with the first paint. The others load when they are first shown.
export const screens: Screen[] = [
  { id: "home", title: "Home", icon: House, view: Home },
  { id: "modes", title: "Modes", icon: Grid3x3, view: lazy(() => import("./modes/Modes")) },
  { id: "rules", title: "Rules", icon: ListChecks, view: lazy(() => import("./rules/Rules")) },
  { id: "places", title: "Places", icon: FolderLock, view: lazy(() => import("./places/Places")) },
  { id: "reviewer", title: "Reviewer", icon: Bot, view: lazy(() => import("./reviewer/Reviewer")) },
  { id: "connections", title: "Connections", icon: Cable, view: lazy(() => import("./connections/Connections")) },
  { id: "history", title: "History", icon: History, view: lazy(() => import("./history/History")) },
  { id: "threads", title: "Threads", icon: MessagesSquare, view: lazy(() => import("./threads/Threads")) },
  { id: "settings", title: "Settings", icon: Settings, view: lazy(() => import("./settings/Settings")) },
];

/** It takes the whole window, and ends by navigating to another screen. */
export const FirstRun = lazy(() => import("./first-run/FirstRun"));
