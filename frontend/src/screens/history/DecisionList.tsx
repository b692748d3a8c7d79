import { ArrowUp } from "lucide-react";
import { useEffect, useEffectEvent, useId, useLayoutEffect, useRef, useState, type KeyboardEvent } from "react";
import type { screens } from "@/api";
import { agentTitle, baseName, Button, Card, Code, formatTime, OutcomeBadge, Visible } from "@/ui";
import type { Decisions } from "./useDecisions";
import styles from "./History.module.css";

// Every row has this height, so only those in view need to exist.
const rowHeight = 52;
const spare = 8;
const fetchAhead = 40;

type Props = Decisions & {
  rows: screens.DecisionRow[];
  opened: number | undefined;
  onOpen: (id: number) => void;
};

/** A list of any length, which takes one Tab stop and is walked with the arrow keys. */
export function DecisionList({ rows, view, opened, onOpen, ...decisions }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [pageRows, setPageRows] = useState(20);
  const [activeId, setActiveId] = useState(opened);
  if (opened !== undefined && opened !== activeId) setActiveId(opened);
  const active = Math.max(
    0,
    rows.findIndex((row) => row.id === activeId),
  );

  function onScroll(scrollTop: number) {
    setTop(Math.floor(scrollTop / rowHeight));
    if (scrollTop > 0) decisions.hold();
    else decisions.release();
  }

  const onResize = useEffectEvent(onScroll);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    // This also runs when the screen is shown again, which may have moved the scroll position without an event.
    const observer = new ResizeObserver(() => {
      setPageRows(Math.max(1, Math.floor(element.clientHeight / rowHeight)));
      onResize(element.scrollTop);
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => void scroller.current?.scrollTo({ top: 0 }), [view]);

  function reveal(index: number) {
    const element = scroller.current;
    if (!element) return;
    const lowest = (index + 1) * rowHeight - element.clientHeight;
    element.scrollTo({ top: Math.min(index * rowHeight, Math.max(element.scrollTop, lowest)) });
  }

  // The list follows the dialog as that steps from one decision to the next.
  const revealActive = useEffectEvent(() => reveal(active));
  useEffect(() => {
    if (opened !== undefined) revealActive();
  }, [opened]);

  const nearEnd = decisions.hasOlder && top + pageRows + fetchAhead >= rows.length;
  const fetchOlder = useEffectEvent(decisions.fetchOlder);
  useEffect(() => {
    if (nearEnd && top > 0) fetchOlder();
  }, [nearEnd, top, rows.length]);

  function onKeyDown(event: KeyboardEvent) {
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: pageRows, PageUp: -pageRows, End: Infinity, Home: -Infinity };
    const move = moves[event.key as keyof typeof moves] as number | undefined;
    const index = Math.min(rows.length - 1, Math.max(0, active + (move ?? 0)));
    const row = rows[index];
    if (!row || (move === undefined && event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    setActiveId(row.id);
    reveal(index);
    if (move === undefined) onOpen(row.id);
  }

  const first = Math.max(0, top - spare);
  const shown = rows.slice(first, top + pageRows + spare);
  return (
    <Card flush className={styles.list}>
      <div
        ref={scroller}
        className={styles.scroller}
        role="listbox"
        tabIndex={0}
        aria-label="Decisions"
        aria-busy={decisions.stale}
        aria-activedescendant={active >= first && active < first + shown.length ? `${id}-${active}` : undefined}
        onScroll={(event) => onScroll(event.currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
      >
        <div role="presentation" style={{ height: rows.length * rowHeight, paddingTop: first * rowHeight }}>
          {shown.map((row, i) => (
            <div
              key={row.id}
              id={`${id}-${first + i}`}
              className={styles.row}
              style={{ height: rowHeight }}
              role="option"
              aria-selected={first + i === active}
              aria-posinset={first + i + 1}
              aria-setsize={decisions.hasOlder ? -1 : rows.length}
              onClick={() => onOpen(row.id)}
            >
              <Cells row={row} />
            </div>
          ))}
        </div>
      </div>
      {decisions.hasNewer && (
        <Button small variant="primary" icon={ArrowUp} className={styles.newer} onClick={() => reveal(0)}>
          New decisions
        </Button>
      )}
    </Card>
  );
}

function Cells({ row }: { row: screens.DecisionRow }) {
  const where = [row.agent !== "zed" && agentTitle(row.agent), baseName(row.project)].filter(Boolean).join(" · ");
  return (
    <>
      <div>
        <OutcomeBadge outcome={row.outcome} />
      </div>
      <div className="grow">
        <div className="truncate">
          {row.tool !== "terminal" && row.tool !== row.subject && (
            <span className={styles.tool}>
              <Visible text={row.tool} />
            </span>
          )}
          <Code plain>{row.subject}</Code>
        </div>
        <div className="truncate muted small">
          <Visible text={row.reason} />
        </div>
      </div>
      <div className={styles.when}>
        <time dateTime={row.time}>{formatTime(row.time)}</time>
        <div className="truncate">
          <Visible text={where} />
        </div>
      </div>
    </>
  );
}
