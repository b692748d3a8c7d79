import { CircleCheck, CircleX, Undo2, X } from "lucide-react";
import { useEffect, useState } from "react";
import { Button, IconButton } from "./Button";
import { Visible } from "./code";
import { dismiss, toasts, undoToast, type Toast } from "./toast";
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

function ToastView({ id, text, failed, change }: Toast) {
  const [held, setHeld] = useState(false);

  useEffect(() => {
    if (failed || held) return;
    // Behind a dialog its Undo cannot be pressed, so it waits.
    const timer = setInterval(() => document.querySelector("dialog[open]") || dismiss(id), lingerMs);
    return () => clearInterval(timer);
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
      <span className="grow">
        <Visible text={text} />
      </span>
      {change && (
        <Button small icon={Undo2} onClick={() => undoToast(id)}>
          {failed ? "Try again" : "Undo"}
        </Button>
      )}
      <IconButton small icon={X} label="Dismiss" onClick={() => dismiss(id)} />
    </div>
  );
}
