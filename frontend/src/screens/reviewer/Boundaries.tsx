import { Plus, Trash2 } from "lucide-react";
import { api } from "@/api";
import { Button, commit, IconButton, List, ListItem, Row, Section, Visible } from "@/ui";
import { Entry } from "./Entry";

const examples = ["Never push to main.", "Ask me before deploying.", "Never edit existing migrations."];

export function Boundaries({ boundaries, reviewed }: { boundaries: string[]; reviewed: boolean }) {
  const add = (sentence: string) => commit(api.reviewer.addBoundary(sentence));
  const hint = reviewed
    ? "A model reads these, and can misread them. For a limit that must hold, add a deny rule as well."
    : "With no reviewer, you are asked about whatever a boundary may cover.";
  return (
    <Section title="Standing boundaries" description="Limits in your own words. In Auto they hold in every thread.">
      {boundaries.length > 0 && (
        <List label="Your boundaries">
          {boundaries.map((sentence, i) => (
            <ListItem
              key={i}
              title={<Visible text={sentence} />}
              actions={
                <IconButton
                  small
                  icon={Trash2}
                  label={`Remove “${sentence}”`}
                  onClick={() => commit(api.reviewer.removeBoundary(sentence))}
                />
              }
            />
          ))}
        </List>
      )}
      <Entry label="New boundary" hideLabel placeholder="Write a sentence…" action="Add" hint={hint} onEnter={add} />
      {boundaries.length === 0 && (
        <Row wrap role="group" aria-label="Examples">
          {examples.map((sentence) => (
            <Button key={sentence} small icon={Plus} onClick={() => add(sentence)}>
              {sentence}
            </Button>
          ))}
        </Row>
      )}
    </Section>
  );
}
