import { Power } from "lucide-react";
import { api, useQuery } from "@/api";
import { screens, type Screen } from "@/screens";
import { Logo, toast, type ScreenId } from "@/ui";
import { unsaved } from "@/ui/navigation";
import { askToQuit } from "./QuitDialog";
import { UndoButton } from "./UndoButton";

export function Sidebar({ current, onChoose }: { current: ScreenId; onChoose: (id: ScreenId) => void }) {
  const waiting = useQuery(api.app.waiting, [], ["gate"]).data ?? 0;
  const dirty = unsaved.useValue();

  const item = ({ id, title, icon: Icon }: Screen) => (
    <button key={id} className="nav-item" aria-current={id === current && "page"} onClick={() => onChoose(id)}>
      <Icon />
      <span className="grow">{title}</span>
      {id === "home" && waiting > 0 && (
        <span className="nav-count">
          {waiting}
          <span className="sr-only"> waiting</span>
        </span>
      )}
      {dirty[id] && <span className="nav-dot" role="img" aria-label="unsaved changes" title="Unsaved changes" />}
    </button>
  );

  return (
    <nav className="sidebar" aria-label="Screens">
      <div className="brand">
        <Logo size={26} />
        Chaperone
      </div>
      {screens.filter(({ id }) => id !== "settings").map(item)}
      <span className="grow" />
      <UndoButton />
      {screens.filter(({ id }) => id === "settings").map(item)}
      <button className="nav-item" onClick={() => void askToQuit().catch(toast.error)}>
        <Power />
        Quit
      </button>
    </nav>
  );
}
