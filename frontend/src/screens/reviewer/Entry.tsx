import { useState, type ComponentProps, type SyntheticEvent } from "react";
import { messageOf } from "@/api";
import { Button, TextField } from "@/ui";
import styles from "./reviewer.module.css";

type Props = Omit<ComponentProps<typeof TextField>, "value" | "onChange"> & {
  /** The word on the button. */
  action: string;
  /** Without it, the field is emptied once its text has been taken. */
  initial?: string;
  /** Gets the trimmed text. If it fails, the text stays and the field shows why. */
  onEnter: (text: string) => unknown;
};

/** A field whose text counts only when it is sent, by Enter or its button. */
export function Entry({ action, initial, onEnter, error: problem, ...field }: Props) {
  const [text, setText] = useState(initial ?? "");
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();

  async function send(event: SyntheticEvent) {
    event.preventDefault();
    if (busy || !text.trim()) return;
    setBusy(true);
    try {
      await onEnter(text.trim());
      if (initial === undefined) setText("");
    } catch (cause) {
      setError(messageOf(cause));
    }
    setBusy(false);
  }

  function edit(value: string) {
    setText(value);
    setError(undefined);
  }

  return (
    <form className={styles.entry} onSubmit={(event) => void send(event)}>
      <TextField {...field} value={text} error={error ?? problem} onChange={edit} />
      <Button type="submit" busy={busy} disabled={field.disabled || !text.trim()}>
        {action}
      </Button>
    </form>
  );
}
