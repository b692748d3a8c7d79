import { Fragment, useState } from "react";
import { api, useQuery, type effect, type engine, type history, type rulekit } from "@/api";
import { Code, Visible } from "./code";
import { Contained } from "./contained";
import { Badge } from "./feedback";
import { Row, Stack } from "./layout";
import { kinds, lists, modeTitle, outcomes, steps, verdicts, zedVerdicts } from "./words";
import "./decision.css";

/** A verdict as a colour, an icon and a word. `children` replaces the word. */
export function VerdictBadge({ verdict, children }: { verdict: engine.Verdict; children?: string }) {
  const known = verdict in verdicts ? verdict : "deny";
  const { icon, label, meaning } = verdicts[known];
  return (
    <Badge tone={known} icon={icon} title={meaning}>
      {children ?? label}
    </Badge>
  );
}

export function OutcomeBadge({ outcome }: { outcome: history.Outcome }) {
  const { tone, icon, label } = outcomes[outcome];
  return <Badge {...{ tone, icon }}>{label}</Badge>;
}

export function KindChips({ kinds: shown }: { kinds: effect.Kind[] }) {
  return (
    <span className="kind-chips">
      {shown.map((kind) => {
        const { icon: Icon, label, meaning } = kinds[kind];
        return (
          <span key={kind} className="kind-chip" title={meaning}>
            <Icon />
            {label}
          </span>
        );
      })}
    </span>
  );
}

/** Why a decision came out as it did: the verdict, the step, the reason, each part, and Zed's verdict alone. */
export function Explanation({ decision }: { decision: engine.Decision }) {
  return (
    <Stack gap={2}>
      <Row wrap>
        <VerdictBadge verdict={decision.decision} />
        <span className="muted grow">
          Decided by {steps[decision.step]}
          {decision.mode && `, in ${modeTitle(decision.mode)}`}
        </span>
        <KindChips kinds={decision.kinds} />
      </Row>
      <p>
        <Visible text={decision.reason} />
      </p>
      <Contained decision={decision} />
      <Parts decision={decision} />
      {decision.zed && (
        <Row className="muted small">
          Zed's rules alone: <VerdictBadge verdict={zedVerdicts[decision.zed]} />
        </Row>
      )}
    </Stack>
  );
}

/** A pattern read back: Commands starting with `git log` or `git diff`. */
export function Words({ words: { lead, texts } }: { words: rulekit.Words }) {
  return (
    <span>
      {lead}
      {texts.map((text, i) => (
        <Fragment key={i}>
          {i === 0 ? " " : i === texts.length - 1 ? " or " : ", "}
          <Code>{text.length > 300 ? `${text.slice(0, 300)}…` : text}</Code>
        </Fragment>
      ))}
    </span>
  );
}

/** The rule that matched, in words. Its pattern is a click away. */
function MatchedRule({ tool, list, pattern, layer }: engine.RuleMatch) {
  const [asPattern, setAsPattern] = useState(false);
  const { data: words, loading, error } = useQuery(api.rules.words, [tool, pattern]);
  return (
    <div className="muted small">
      {lists[list]}: {asPattern || error ? <Code>{pattern}</Code> : words && !loading && <Words words={words} />}
      {layer && ` from ${layer}`}{" "}
      <button type="button" className="text-button" onClick={() => setAsPattern(!asPattern)}>
        {asPattern ? "Show in words" : "Show the pattern"}
      </button>
    </div>
  );
}

const partLimit = 200;

/** Each sub-command or redirect with its own verdict and the rule that it matched. */
export function Parts({ decision }: { decision: engine.Decision }) {
  const parts = decision.parts ?? [];
  if (parts.length === 0) return null;
  return (
    <ol className="parts" aria-label="Parts">
      {parts.slice(0, partLimit).map((part, i) => (
        <li key={i}>
          <VerdictBadge verdict={part.decision} />
          <div>
            <div className="part-head">
              <Code plain>{part.text}</Code>
              <KindChips kinds={part.kinds} />
            </div>
            <div className="muted small">
              {part.does && <Visible text={`It ${part.does}. `} />}
              {part.reason !== decision.reason && <Visible text={part.reason} />}
            </div>
            {part.rule && <MatchedRule {...part.rule} />}
          </div>
        </li>
      ))}
      {parts.length > partLimit && <li className="muted small">+{parts.length - partLimit} more</li>}
    </ol>
  );
}
