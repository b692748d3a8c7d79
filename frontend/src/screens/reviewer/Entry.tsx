import { createContext, use, useEffect, useState, type ComponentProps, type SyntheticEvent } from "react";
import { messageOf } from "@/api";
import { Button, TextField } from "@/ui";
import styles from "./reviewer.module.css";

type Props = Omit<ComponentProps<typeof TextField>, "value" | "onChange"> & {
  /** The word on the button. */
  action: string;
  /** Without it, the field is emptied once its text has been taken. */
  initial?: string;
  /** Sets up the server, and so counts as `Unsent`. */
  setting?: boolean;
  /** Gets the trimmed text. If it fails, the text stays and the field shows why. */
  onEnter: (text: string) => unknown;
};

/** How many fields hold text that has not been sent. Until it is, a choice of a model would go by the text before. */
export const Unsent = createContext<{ count: number; add?: (by: number) => void }>({ count: 0 });

/** A field whose text counts only when it is sent, by Enter or its button. */
export function Entry({ action, initial, setting, hint, onEnter, error: problem, ...field }: Props) {
  const [text, setText] = useState(initial ?? "");
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();

  const { add } = use(Unsent);
  const unsent = !!setting && text.trim() !== (initial ?? "") && text.trim() !== "";
  useEffect(() => {
    if (!unsent) return;
    add?.(1);
    return () => add?.(-1);
  }, [unsent, add]);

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
      <TextField
        {...field}
        hint={unsent ? `Press “${action}” to use this.` : hint}
        value={text}
        error={error ?? problem}
        onChange={edit}
      />
      <Button type="submit" busy={busy} disabled={field.disabled || !text.trim()}>
        {action}
      </Button>
    </form>
  );
}
