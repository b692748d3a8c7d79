import { useRef, useState } from "react";
import { api, useQuery, type history, type screens } from "@/api";
import { toast } from "@/ui";

export interface Decisions {
  /** Changes when the rows start to answer another filter. */
  view: string;
  rows: screens.DecisionRow[] | undefined;
  error: string | undefined;
  /** True while the rows still answer the filter before this one. */
  stale: boolean;
  /** True if there are older rows to fetch, and newer ones that are held back. */
  hasOlder: boolean;
  hasNewer: boolean;
  /** Keeps the rows where they are, as the user reads further down. */
  hold: () => void;
  /** Lets go of the held rows, and follows the newest again. */
  release: () => void;
  fetchOlder: () => void;
  reload: () => void;
}

/** The decisions that pass a filter: a live first page, and older pages on demand. */
export function useDecisions(period: screens.Period, filter: history.Filter): Decisions {
  const view = JSON.stringify([period, filter]);
  const newest = useQuery(api.history.list, [period, filter], ["gate"]);
  const [kept, setKept] = useState<screens.DecisionPage & { view: string }>();
  const fetching = useRef<string>(undefined);
  if (kept && kept.view !== view) setKept(undefined);

  const page = kept ?? newest.data;
  const hold = () => {
    if (!kept && page && !newest.loading) setKept({ ...page, view });
  };

  function fetchOlder() {
    const before = page?.next;
    const request = `${view} ${before}`;
    if (!before || newest.loading || fetching.current === request) return;
    fetching.current = request;
    hold();
    const append = (older: screens.DecisionPage) =>
      setKept((now) =>
        now?.view === view && now.next === before
          ? { view, rows: [...now.rows, ...older.rows], next: older.next }
          : now,
      );
    void api.history
      .list(period, { ...filter, before })
      .then(append, toast.error)
      .then(() => (fetching.current = undefined));
  }

  // A held row still shows its answer when that comes.
  const live = new Map(newest.data?.rows.map((row) => [row.id, row]));
  return {
    view,
    rows: kept ? kept.rows.map((row) => live.get(row.id) ?? row) : page?.rows,
    error: newest.error,
    stale: newest.loading,
    hasOlder: !!page?.next,
    hasNewer: (newest.data?.rows[0]?.id ?? 0) > (page?.rows[0]?.id ?? 0),
    hold,
    release: () => setKept(undefined),
    fetchOlder,
    reload: newest.reload,
  };
}
