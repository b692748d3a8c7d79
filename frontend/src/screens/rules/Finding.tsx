import { CircleX, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { api, type rulekit, type screens } from "@/api";
import { Button, preview, Row, Visible } from "@/ui";
import { faults } from "./words";
import styles from "./Rules.module.css";

/** What the lint says, above the buttons in `children`. */
export function FindingText({ finding, children }: { finding: rulekit.Finding; children: ReactNode[] }) {
  const tone = finding.note ? "neutral" : finding.fault === "invalid" ? "deny" : "ask";
  const Icon = { neutral: Info, deny: CircleX, ask: TriangleAlert }[tone];
  return (
    <div className={styles.finding} data-tone={tone}>
      <Icon className="toned" />
      <div className="grow">
        <p>
          <strong>{faults[finding.fault]}.</strong> <Visible text={finding.message} />
        </p>
        {children.length > 0 && <Row wrap>{children}</Row>}
      </div>
    </div>
  );
}

/** A finding with its mends. A mend of the rules joins the draft; one of the mode is saved by itself. */
export function Finding(props: {
  finding: rulekit.Finding;
  draft: screens.Draft;
  edit: (edits: rulekit.Edit[]) => void;
}) {
  const { finding, draft, edit } = props;
  const mend = ({ label, ask, edits }: rulekit.Fix) =>
    ask ? preview(api.rules.askAbout(draft, ask), { title: `${label}?` }) : edit(edits);
  return (
    <FindingText finding={finding}>
      {finding.fixes.map((each) => (
        <Button key={each.label} small onClick={() => mend(each)}>
          {each.label}
        </Button>
      ))}
    </FindingText>
  );
}
