import { useEffect, useState } from "react";
import { formatTime } from "@/ui";

/** Says what happens without an answer. Its clock is the window's only timer, and runs only while an ask is seen. */
export function Deadline({ at, running }: { at: string; running: boolean }) {
  const [now, setNow] = useState(Date.now);

  useEffect(() => {
    if (!running) return;
    const timer = setInterval(() => document.hidden || setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [running]);

  const left = Math.max(0, Math.round((Date.parse(at) - now) / 1000));
  return (
    <>
      It is denied at {formatTime(at)}, and the agent carries on.{" "}
      <span className="muted numeric" role="timer">
        {Math.floor(left / 60)}:{String(left % 60).padStart(2, "0")} left
      </span>
    </>
  );
}
