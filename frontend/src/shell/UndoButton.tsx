import { Undo2 } from "lucide-react";
import { useId } from "react";
import { Visible } from "@/ui";
import { undoLatest } from "@/ui/toast";
import { useNextUndo } from "@/ui/undo";

/** Takes back one change after another, and names the next. It keeps its place and the focus when none is left. */
export function UndoButton() {
  const id = useId();
  const next = useNextUndo();
  return (
    <div className="undo" data-empty={!next || undefined}>
      <button
        className="nav-item"
        aria-describedby={id}
        aria-disabled={!next}
        aria-keyshortcuts="Control+Z Meta+Z"
        onClick={() => void undoLatest()}
      >
        <Undo2 />
        Undo
      </button>
      <p id={id} className="muted small" title={next?.text}>
        <Visible text={next?.text ?? "Nothing to take back."} />
      </p>
    </div>
  );
}
