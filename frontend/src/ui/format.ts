const number = new Intl.NumberFormat("en");
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dayAndClock = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});
const date = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const formatCount = (count: number) => number.format(count);

/** "1 rule", "1,200 rules". */
export const plural = (count: number, one: string, many = `${one}s`) =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

/** The clock time for today, and the date too for other days. Unlike "5 minutes ago", it needs no timer. */
export function formatTime(time: string | Date): string {
  const then = new Date(time);
  const now = new Date();
  if (then.toDateString() === now.toDateString()) return clock.format(then);
  return (then.getFullYear() === now.getFullYear() ? dayAndClock : date).format(then);
}

/** The last name in a path, by which people know a project. */
export const baseName = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path;
