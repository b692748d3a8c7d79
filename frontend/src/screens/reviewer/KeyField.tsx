import { KeyRound } from "lucide-react";
import { api, type reviewing, type screens } from "@/api";
import { Button, Code, commit, Disclosure, Notice, Stack } from "@/ui";
import { Entry } from "./Entry";

interface Props {
  server: screens.ReviewerChoice;
  state: reviewing.Key;
  /** What the server said of a key that it did not accept. */
  refused?: string;
  /** Names the environment variable to read instead of the keyring, or none. */
  onVariable: (name: string) => void;
  onSaved?: () => void;
}

export function KeyField({ server, state, refused, onVariable, onSaved }: Props) {
  const variable = (
    <Entry
      label="Environment variable"
      action="Use variable"
      setting
      placeholder="MY_API_KEY"
      mono
      initial={server.key_env}
      hint="Chaperone must be started with this variable set. Only its name is saved."
      error={server.key_env && !state.found && `${server.key_env} was not set when Chaperone started.`}
      onEnter={onVariable}
    />
  );
  const useKeyring = server.key_env && (
    <Button small onClick={() => onVariable("")}>
      Use the keyring instead
    </Button>
  );

  if (state.found && !refused) {
    const remove = !state.variable && (
      <Button small onClick={() => commit(api.reviewer.setKey(server, ""))}>
        Remove key
      </Button>
    );
    return (
      <Notice icon={KeyRound} actions={useKeyring || remove}>
        The API key is in {state.variable ? <Code>{state.variable}</Code> : "the system keyring"}.
      </Notice>
    );
  }
  if (server.key_env || state.no_keyring) {
    return (
      <Stack>
        {state.no_keyring && (
          <Notice tone="ask" title="There is no keyring to keep a key in">
            Chaperone never writes a key to a file. Unlock or install a keyring, or name an environment variable.
          </Notice>
        )}
        {state.found && <Notice tone="deny">{refused}</Notice>}
        {variable}
        {useKeyring && <div>{useKeyring}</div>}
      </Stack>
    );
  }
  return (
    <Stack>
      <Entry
        label="API key"
        action="Save key"
        setting
        type="password"
        hint="Kept in the system keyring, and sent to this provider alone."
        error={state.found && refused}
        onEnter={(key) => commit(api.reviewer.setKey(server, key)).then(onSaved)}
      />
      <Disclosure title="Read it from an environment variable">{variable}</Disclosure>
    </Stack>
  );
}
