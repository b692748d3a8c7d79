import type { history } from "@/api";
import { Card, ColumnChart, formatCount, type Series } from "@/ui";
import styles from "./History.module.css";

const groups: (Series & { of: history.Outcome[] })[] = [
  { label: "Ran without a prompt", tone: "allow", of: ["allowed"] },
  { label: "You allowed", tone: "accent", of: ["approved"] },
  { label: "Denied", tone: "deny", of: ["denied", "refused", "unanswered"] },
  { label: "Other", tone: "neutral", of: ["waiting", "in-zed", "cancelled", "unknown"] },
];

const hour = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const dayOfYear = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const hours = 3_600_000;

function title(span: history.Span): string {
  const [start, end] = [new Date(span.start), new Date(span.end)];
  if (+end - +start <= hours) return hour.format(start);
  const format = start.getFullYear() === new Date().getFullYear() ? day : dayOfYear;
  return +end - +start <= 25 * hours ? format.format(start) : format.formatRange(start, new Date(+end - 1));
}

/** All decisions of the period, whatever else the list is filtered by. */
export function Chart({ spans }: { spans: history.Span[] }) {
  const columns = spans.map((span) => ({
    label: title(span),
    values: groups.map(({ of }) => of.reduce((sum, outcome) => sum + (span.counts[outcome] ?? 0), 0)),
  }));
  const total = columns.flatMap(({ values }) => values).reduce((sum, value) => sum + value, 0);
  return (
    <Card className={styles.chart}>
      <p className="muted small">All decisions in this period: {formatCount(total)}</p>
      <ColumnChart label="All decisions over time" series={groups} columns={columns} height={48} />
    </Card>
  );
}
