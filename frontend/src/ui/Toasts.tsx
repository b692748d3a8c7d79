import { CircleCheck, CircleX, Undo2, X } from "lucide-react";
import { useEffect, useState } from "react";
import { Button, IconButton } from "./Button";
import { dismiss, toast, toasts, type Toast } from "./toast";
import "./overlays.css";

const lingerMs = 10_000;

export function Toasts() {
  return (
    <div className="toasts" role="region" aria-label="Messages" aria-live="polite">
      {toasts.useValue().map((shown) => (
        <ToastView key={shown.id} {...shown} />
      ))}
    </div>
  );
}

function ToastView({ id, text, failed, undo }: Toast) {
  const [held, setHeld] = useState(false);

  useEffect(() => {
    if (failed || held) return;
    const timer = setTimeout(() => dismiss(id), lingerMs);
    return () => clearTimeout(timer);
  }, [id, failed, held]);

  return (
    <div
      className="toast"
      data-tone={failed ? "deny" : "allow"}
      onPointerEnter={() => setHeld(true)}
      onPointerLeave={() => setHeld(false)}
      onFocus={() => setHeld(true)}
      onBlur={() => setHeld(false)}
    >
      {failed ? <CircleX className="toned" /> : <CircleCheck className="toned" />}
      <span className="grow">{text}</span>
      {undo && (
        <Button small icon={Undo2} aria-keyshortcuts="Control+Z Meta+Z" onClick={undoLatest}>
          Undo
        </Button>
      )}
      <IconButton small icon={X} label="Dismiss" onClick={() => dismiss(id)} />
    </div>
  );
}

/** Takes back the change that a toast offers to undo, if there is one. */
export async function undoLatest() {
  const latest = toasts.get().find((shown) => shown.undo);
  if (!latest?.undo) return;
  dismiss(latest.id);
  await latest.undo().then(() => toast("Undone."), toast.error);
}
