// The only file that knows how the page reaches Go.

declare global {
  interface Window {
    go: {
      bridge: {
        Bridge: { Call(id: string, key: string, args: string): Promise<string>; Cancel(id: string): Promise<void> };
      };
    };
    runtime: { EventsOn(name: string, listener: (topic: string) => void): () => void };
  }
}

/** A call in flight. Cancelling it cancels the context of the Go method, and `again` makes the same call anew. */
export type Pending<T> = Promise<T> & { cancel(): void; again(): Pending<T> };

let calls = 0;

export function call<T>(key: string, args: unknown[]): Pending<T> {
  const { Bridge } = window.go.bridge;
  const id = `${performance.timeOrigin}/${++calls}`;
  const result = Bridge.Call(id, key, JSON.stringify(args)).then(
    (json) => JSON.parse(json) as T,
    (cause: unknown) => Promise.reject(new Error(messageOf(cause))),
  );
  return Object.assign(result, { cancel: () => void Bridge.Cancel(id), again: () => call<T>(key, args) });
}

/** Calls the listener with the topic of each hint that something changed. Returns the way to stop. */
export function onHint(listener: (topic: string) => void): () => void {
  return window.runtime.EventsOn("hint", listener);
}

/** The text of an error, as a sentence. Go's errors start in lower case and have no full stop. */
export function messageOf(cause: unknown): string {
  const text = cause instanceof Error ? cause.message : String(cause);
  const capital = text.replace(/^[a-z](?=[a-z]*[ :,])/, (letter) => letter.toUpperCase());
  return /[.?!]$/.test(capital) ? capital : `${capital}.`;
}
