import { ArrowRight, History } from "lucide-react";
import type { screens } from "@/api";
import { Code, formatCount, Notice, plural, VerdictBadge } from "@/ui";
import styles from "./Rules.module.css";

/** What the draft would have made of the recent decisions. */
export function Impact({ saving: { impact, trouble } }: { saving: screens.RulesProposal }) {
  if (trouble) {
    return (
      <Notice tone="ask" title="Past decisions could not be compared">
        {trouble}
      </Notice>
    );
  }
  if (impact.total === 0) return <Notice icon={History}>There are no past decisions to compare with yet.</Notice>;
  const share = impact.changed === 0 ? "none" : formatCount(impact.changed);
  return (
    <Notice
      icon={History}
      tone={impact.changed > 0 ? "accent" : "neutral"}
      title={`This would change ${share} of your ${plural(impact.total, "recent decision")}.`}
    >
      <ul className={styles.shifts}>
        {impact.shifts.map(({ subject, count, from, to }, i) => (
          <li key={i}>
            <span className="grow">
              <Code plain truncate>
                {subject}
              </Code>
            </span>
            {count > 1 && <span className="muted small">{formatCount(count)} times</span>}
            <VerdictBadge verdict={from} />
            <ArrowRight role="img" aria-label="becomes" />
            <VerdictBadge verdict={to} />
          </li>
        ))}
      </ul>
    </Notice>
  );
}
