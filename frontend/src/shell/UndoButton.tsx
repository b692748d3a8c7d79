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
    <button
      className="nav-item nav-undo"
      aria-label="Undo"
      aria-describedby={id}
      aria-disabled={!next}
      aria-keyshortcuts="Control+Z Meta+Z"
      title={next?.text}
      onClick={() => void undoLatest()}
    >
      <Undo2 />
      Undo
      <span id={id} className="small">
        <Visible text={next?.text ?? "Nothing to take back."} />
      </span>
    </button>
  );
}
