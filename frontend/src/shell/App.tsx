import { Activity, Suspense, useEffect, useRef, useState, type ComponentType } from "react";
import { api, useQuery } from "@/api";
import { FirstRun, screens } from "@/screens";
import { Loaded, Loading, navigate, type ScreenId } from "@/ui";
import { PreviewDialog } from "@/ui/edits";
import { route } from "@/ui/navigation";
import { Toasts } from "@/ui/Toasts";
import { Boundary } from "./Boundary";
import { CannotStart } from "./CannotStart";
import { QuitDialog } from "./QuitDialog";
import { Sidebar } from "./Sidebar";
import { UndoButton } from "./UndoButton";
import { useCommands } from "./useCommands";
import "./shell.css";

export function App() {
  const startup = useQuery(api.app.start, []);
  useCommands();
  return (
    <>
      <Loaded query={startup}>
        {({ failure, first_run }) =>
          failure ? <CannotStart failure={failure} retry={startup.reload} /> : <Running firstRun={first_run} />
        }
      </Loaded>
      <PreviewDialog />
      <QuitDialog />
      <Toasts />
    </>
  );
}

function Running({ firstRun }: { firstRun: boolean }) {
  const screen = route.useValue().screen ?? (firstRun ? "first-run" : "home");
  const main = useRef<HTMLElement>(null);

  // A screen that was visited stays mounted but asleep: it keeps its state, and fetches nothing.
  const [visited, setVisited] = useState<ScreenId[]>([screen]);
  if (!visited.includes(screen)) setVisited([...visited, screen]);

  // A link inside a screen vanishes with it, and must not take the focus along.
  useEffect(() => {
    if (!document.activeElement?.closest("nav")) main.current?.focus();
  }, [screen]);

  return (
    <div className="shell">
      {screen !== "first-run" && <Sidebar current={screen} onChoose={navigate} />}
      <main ref={main} tabIndex={-1}>
        {screen === "first-run" && <Mounted view={FirstRun} />}
        {screen === "first-run" && <UndoButton />}
        {screens.map(
          ({ id, view }) =>
            visited.includes(id) && (
              <Activity key={id} mode={id === screen ? "visible" : "hidden"}>
                <Mounted view={view} />
              </Activity>
            ),
        )}
      </main>
    </div>
  );
}

function Mounted({ view: View }: { view: ComponentType }) {
  return (
    <Boundary>
      <Suspense fallback={<Loading />}>
        <View />
      </Suspense>
    </Boundary>
  );
}
