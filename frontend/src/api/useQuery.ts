import { useCallback, useEffect, useState } from "react";
import type { screens } from "./generated";
import { messageOf, onHint, type Pending } from "./transport";

export interface Query<T> {
  /** The latest answer. It stays while the next one is fetched, so nothing flickers. */
  data: T | undefined;
  error: string | undefined;
  /** True until the answer for the current arguments has come. */
  loading: boolean;
  reload: () => void;
}

/**
 * Fetches a snapshot from Go, and again when the arguments change or a hint with one of the topics comes.
 * Nothing is polled, and nothing is fetched while the screen or the window is hidden. Null arguments skip the call.
 *
 *     const home = useQuery(api.home.view, [], ["settings", "gate"]);
 */
export function useQuery<A extends unknown[], T>(
  fetch: (...args: A) => Pending<T>,
  args: NoInfer<A> | null,
  topics: screens.Topic[] = [],
): Query<T> {
  const key = JSON.stringify(args);
  const watched = topics.join();
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<{ key?: string; data?: T; error?: string }>({});

  useEffect(() => {
    const current = JSON.parse(key) as A | null;
    if (!current) return;
    let running: Pending<T> | undefined;
    let stale = false;
    let stopped = false;

    // One call runs at a time. Hints that come meanwhile cost one more.
    const run = () => {
      stale = false;
      running = fetch(...current);
      void running
        .then(
          (data) => stopped || setAnswer({ key, data }),
          (cause) => stopped || setAnswer(({ data }) => ({ key, data, error: messageOf(cause) })),
        )
        .then(() => {
          running = undefined;
          catchUp();
        });
    };
    const catchUp = () => {
      if (stale && !running && !stopped && !document.hidden) run();
    };

    const hint = (topic: string) => {
      stale ||= watched.split(",").includes(topic);
      catchUp();
    };
    // Nothing watches a project's own files. A return to the window is when they may have changed.
    const onFocus = () => hint("settings");

    const unsubscribe = onHint(hint);
    addEventListener("focus", onFocus);
    document.addEventListener("visibilitychange", catchUp);
    run();
    return () => {
      stopped = true;
      running?.cancel();
      unsubscribe();
      removeEventListener("focus", onFocus);
      document.removeEventListener("visibilitychange", catchUp);
    };
  }, [fetch, key, watched, attempt]);

  const reload = useCallback(() => setAttempt((n) => n + 1), []);
  if (!args) return { data: undefined, error: undefined, loading: false, reload };
  return { data: answer.data, error: answer.error, loading: answer.key !== key, reload };
}
