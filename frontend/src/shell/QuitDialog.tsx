import { api, type screens as go } from "@/api";
import { screens } from "@/screens";
import { Button, Dialog, Diff, Disclosure, Notice, plural, Stack } from "@/ui";
import { unsaved } from "@/ui/navigation";
import { createStore } from "@/ui/store";

const question = createStore<(go.Parting & { drafts: string[]; restarts: boolean }) | null>(null);

const names = (list: string[]) => new Intl.ListFormat("en").format(list);

/** Quits at once if that leaves nothing behind, and otherwise asks first. */
export async function askToQuit() {
  const [parting, restarts] = await Promise.all([api.app.parting(), api.app.startsOnRequest()]);
  const drafts = screens.filter(({ id }) => unsaved.get()[id]).map(({ title }) => title);
  if (parting.providers.length + parting.agents.length + parting.waiting + drafts.length === 0) await api.app.quit();
  else question.set({ ...parting, drafts, restarts });
}

export function QuitDialog() {
  const asked = question.useValue();
  if (!asked) return null;
  const { providers, agents, hosted, waiting, drafts, restarts } = asked;
  const { files, notes } = asked.disconnect;
  const connected = providers.length + agents.length > 0;
  const cutOff = providers.length > 0 && !restarts;
  return (
    <Dialog
      title="Quit Chaperone?"
      description="To keep it running without a window, close the window instead."
      onClose={() => question.set(null)}
      actions={connected && <Button onClick={() => api.app.quit()}>Quit, stay connected</Button>}
      submit={
        connected
          ? { label: "Disconnect and quit", run: api.app.disconnectAndQuit }
          : { label: "Quit", run: api.app.quit }
      }
    >
      {connected && (
        <Notice tone="ask" title="Zed is connected to Chaperone">
          {restarts && `Zed's next request to ${names(providers)} will start Chaperone again. `}
          {cutOff && `Zed cannot reach ${names(providers)} while Chaperone is off. `}
          {cutOff && "Another user of this computer could take its port, and receive your key. "}
          {cutOff && hosted && "Zed's sign-in, updates and extensions stop too. "}
          {agents.length > 0 && `${names(agents)} will ask in Zed again, without your rules. `}
          Disconnecting gives Zed its own settings back.
        </Notice>
      )}
      {waiting > 0 && <Notice>{plural(waiting, "request is", "requests are")} still waiting for you.</Notice>}
      {drafts.length > 0 && <Notice>Your unsaved changes in {names(drafts)} will be lost.</Notice>}
      {files.length > 0 && (
        <Disclosure title="What disconnecting changes">
          <Stack gap={2}>
            {files.map((file) => (
              <Diff key={file.path} {...file} />
            ))}
            {notes.map((note) => (
              <p key={note} className="muted small">
                {note}
              </p>
            ))}
          </Stack>
        </Disclosure>
      )}
    </Dialog>
  );
}
