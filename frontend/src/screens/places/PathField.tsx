import { File, FolderOpen } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/api";
import { Button, classes, TextField } from "@/ui";
import styles from "./Places.module.css";

interface Props {
  label: string;
  hideLabel?: boolean;
  hint?: ReactNode;
  error?: ReactNode;
  placeholder: string;
  /** Offers a file picker beside the folder picker. */
  files?: boolean;
  /** False leaves out the folder picker. */
  folders?: boolean;
  value: string;
  onChange: (value: string) => void;
}

/** A path that is typed, or picked in the system's dialog. */
export function PathField({ files, folders = true, ...field }: Props) {
  const pick = (file: boolean) => api.places.pick(file).then((path) => path && field.onChange(path));
  return (
    <div className={classes(styles.pathField, !field.hideLabel && styles.labelled)}>
      <TextField mono className="grow" {...field} />
      {files && (
        <Button icon={File} aria-label="Choose a file" onClick={() => pick(true)}>
          File…
        </Button>
      )}
      {folders && (
        <Button icon={FolderOpen} aria-label="Choose a folder" onClick={() => pick(false)}>
          Folder…
        </Button>
      )}
    </div>
  );
}
