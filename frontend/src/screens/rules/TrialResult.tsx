import { Bot, Check } from "lucide-react";
import { useState } from "react";
import type { engine, rulekit, screens } from "@/api";
import {
  Button,
  Code,
  Contained,
  IconTile,
  KindChips,
  lists,
  modeTitle,
  Parts,
  Row,
  Stack,
  steps,
  VerdictBadge,
  verdicts,
  Visible,
  Words,
  zedVerdicts,
} from "@/ui";
import { ReviewDialog } from "./ReviewDialog";
import styles from "./Rules.module.css";

const headlines: Record<engine.Verdict, string> = {
  allow: "Allowed",
  review: "Goes to the reviewer",
  ask: "Asks you",
  deny: "Denied",
};

interface Props {
  draft: screens.Draft;
  trial: screens.Trial;
  result: screens.TrialResult;
  /** False while the result is still that of an earlier keystroke. */
  current: boolean;
  edit: (edits: rulekit.Edit[]) => void;
}

export function TrialResult({ draft, trial, result, current, edit }: Props) {
  const { decision, zed } = result;
  const verdict = decision.decision;
  const [reviewIn, setReviewIn] = useState<string>();
  const reviewing = verdict === "review" ? decision.mode : result.modes.find((m) => m.verdict === "review")?.mode;
  const parts = decision.parts ?? [];
  return (
    <div className={styles.answer} aria-busy={!current}>
      <Stack gap={2}>
        <Row gap={3} role="status" aria-label="Verdict">
          <IconTile icon={verdicts[verdict].icon} tone={verdict} />
          <div className="grow">
            <strong className={styles.headline}>{headlines[verdict]}</strong>
            <div className="muted small">
              Decided by {decision.step === "zed" && !result.rule ? "Zed's rules" : steps[decision.step]}, in{" "}
              {modeTitle(decision.mode)}
            </div>
          </div>
        </Row>
        <p>
          {result.rule ? (
            <>
              Your rule: <Words words={result.rule} />
            </>
          ) : (
            <Visible text={decision.reason} />
          )}
        </p>
        {result.saved !== verdict && (
          <Row className="muted small">
            Without your unsaved changes: <VerdictBadge verdict={result.saved} />
          </Row>
        )}
        <Contained decision={decision} />
        {parts.length === 0 && <KindChips kinds={decision.kinds} />}
        <div className={styles.parts}>
          <Parts decision={decision} />
        </div>
        {(reviewing || result.allow.length > 0) && (
          <Row wrap>
            {reviewing && (
              <Button small icon={Bot} onClick={() => setReviewIn(reviewing)}>
                {verdict === "review" ? "Ask the reviewer" : `Ask the reviewer, as in ${modeTitle(reviewing)}`}
              </Button>
            )}
            {result.allow.length > 0 && (
              <Button small icon={Check} onClick={() => current && edit(result.allow)}>
                Always allow this
              </Button>
            )}
          </Row>
        )}
      </Stack>

      <Stack gap={1}>
        <h3>In every mode</h3>
        <ul className={styles.modes} aria-label="In every mode">
          {result.modes.map(({ mode, verdict, reason }) => (
            <li key={mode} title={reason} aria-current={mode === decision.mode || undefined}>
              <span className="grow">{modeTitle(mode)}</span>
              <VerdictBadge verdict={verdict} />
            </li>
          ))}
        </ul>
      </Stack>

      <Stack gap={2} role="group" aria-label="Zed alone">
        <Row justify="space-between">
          <h3>Zed alone</h3>
          <VerdictBadge verdict={zedVerdicts[decision.zed]} />
        </Row>
        <p className="muted small">
          <Visible text={zed.reason} />
        </p>
        {zed.texts.some(({ rule }) => rule) && (
          <ul className={styles.zedTexts}>
            {zed.texts.map(({ text, rule }, i) => (
              <li key={i}>
                <Code plain truncate>
                  {text}
                </Code>
                <div className="muted small">
                  {rule ? `${lists[rule.list]} ` : "No rule matches."}
                  {rule && <Code>{rule.pattern}</Code>}
                </div>
              </li>
            ))}
          </ul>
        )}
        {zed.always.length > 0 && (
          <Row wrap gap={1} className="muted small">
            Its “Always” button would allow
            {zed.always.slice(0, 5).map((pattern) => (
              <Code key={pattern} truncate>
                {pattern}
              </Code>
            ))}
          </Row>
        )}
      </Stack>
      {reviewIn && <ReviewDialog {...{ draft, trial }} mode={reviewIn} onClose={() => setReviewIn(undefined)} />}
    </div>
  );
}
