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
  if (document.querySelector("dialog[open]")) return;
  // A text field has its own undo, and a key that is held down must not unwind every setting.
  const typing = document.activeElement?.matches("input:not([type=checkbox]), textarea");
  if (key === "z") return typing || event.repeat ? undefined : undoLatest;
  if (!document.querySelector("nav")) return;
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
