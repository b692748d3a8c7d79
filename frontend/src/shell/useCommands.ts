import { useEffect } from "react";
import { api, onHint } from "@/api";
import { screens } from "@/screens";
import { navigate, toast } from "@/ui";
import { undoLatest } from "@/ui/toast";
import { askToQuit } from "./QuitDialog";

function shortcut(event: KeyboardEvent): (() => unknown) | undefined {
  if (!(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
  const key = event.key.toLowerCase();
  if (key === "q") return askToQuit;
  if (key === "w") return api.app.hide;
  if (document.querySelector("dialog[open]") || !document.querySelector("nav")) return;
  if (key === "z") return document.activeElement?.matches("input, textarea") ? undefined : undoLatest;
  const screen = key === "," ? "settings" : screens[Number(key) - 1]?.id;
  return screen && (() => navigate(screen));
}

/** Obeys the keyboard shortcuts, the tray's menu and a click on a notification. */
export function useCommands() {
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const run = shortcut(event);
      if (!run) return;
      event.preventDefault();
      Promise.resolve(run()).catch(toast.error);
    };
    document.addEventListener("keydown", onKey);
    const unsubscribe = onHint((topic) => {
      if (topic === "show-asks") navigate("home", { show: "asks" });
      if (topic === "quit") askToQuit().catch(toast.error);
    });
    return () => {
      document.removeEventListener("keydown", onKey);
      unsubscribe();
    };
  }, []);
}
