import type { workcopy } from "@/api";
import { Code, formatCount } from "@/ui";
import styles from "./Places.module.css";

/** The first few names of a list, and how many more it has. */
export function Names({ files }: { files: workcopy.Files }) {
  return (
    <div className={styles.names}>
      {files.names.map((name, i) => (
        <Code key={i}>{name}</Code>
      ))}
      {files.count > files.names.length && (
        <span className="muted small">and {formatCount(files.count - files.names.length)} more</span>
      )}
    </div>
  );
}
