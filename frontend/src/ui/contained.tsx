import { Box } from "lucide-react";
import type { effect, engine } from "@/api";
import { Badge } from "./feedback";
import { Row } from "./layout";

const levels: Record<effect.Containment, { label: string; meaning: string }> = {
  loose: {
    label: "Loosely contained",
    meaning: "Its code can use the network, but cannot read your keys or change your files outside the project.",
  },
  tight: {
    label: "Tightly contained",
    meaning: "Its code has no network, sees no known secret, and can change only the project and temp.",
  },
};

const runsCode = (decision: engine.Decision) => decision.kinds.some((kind) => kind === "command" || kind === "build");

/** Whether and how a command that runs unseen code is contained. It is empty for any other call. */
export function Contained({ decision }: { decision: engine.Decision }) {
  if (decision.decision === "deny" || !(decision.contained || runsCode(decision))) return null;
  const level = decision.contained && levels[decision.contained];
  // What a rule, a reviewer or a person allows runs as it is, also beside code that is contained.
  const partly = decision.parts?.some(
    (part) => part.step !== "sandbox" && (part.decision !== "allow" || part.step !== "table"),
  );
  return (
    <Row className="muted small" role="note" aria-label="Containment">
      <Badge tone={level ? "accent" : "neutral"} icon={Box}>
        {level ? (partly ? "Partly contained" : level.label) : "Not contained"}
      </Badge>
      <span className="grow">
        {!level
          ? "Chaperone sets no limits on this command once it runs."
          : partly
            ? "Only a part of it is contained. What a rule, the reviewer or you allow runs as it is."
            : level.meaning}
      </span>
    </Row>
  );
}
