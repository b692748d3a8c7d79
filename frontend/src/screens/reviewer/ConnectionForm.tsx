import { Bot, Coins, KeyRound } from "lucide-react";
import { useState } from "react";
import { api, useQuery, type screens } from "@/api";
import { Button, Card, List, ListItem, Row, Select, Stack, TextField } from "@/ui";
import type { Choose } from "./ReviewerPicker";

/** What reviewing through Zed's own provider means: the model, the cost and the key. */
export function ConnectionTerms({ suggestion: { choice, title, cost } }: { suggestion: screens.ReviewerSuggestion }) {
  return (
    <List label={`Reviews through ${title}`}>
      <ListItem
        icon={Bot}
        tone="review"
        title={choice.model}
        description={
          choice.pick_model
            ? `If ${title} turns out not to list it, or it is a large model, a small one from the list takes its place.`
            : "It is tested before it may allow anything."
        }
      />
      <ListItem icon={Coins} title="What it costs" description={cost} />
      <ListItem
        icon={KeyRound}
        title="No key to enter"
        description="Reviews go where Zed's own requests go, with their key. Chaperone holds that in memory only."
      />
    </List>
  );
}

interface Props {
  suggestion: screens.ReviewerSuggestion;
  onChoose: Choose;
}

export function ConnectionForm({ suggestion, onChoose }: Props) {
  const { choice } = suggestion;
  const offer = useQuery(api.reviewer.offer, [choice], ["connections"]).data;
  const [model, setModel] = useState(choice.model);
  const listed = offer?.models.map(({ name }) => name) ?? [];
  // A model of the user's own choosing is never replaced.
  const chosen = model === choice.model ? choice : { ...choice, model, pick_model: false };
  return (
    <>
      <ConnectionTerms suggestion={{ ...suggestion, choice: model.trim() ? chosen : choice }} />
      <Card>
        <Stack gap={4}>
          {listed.length > 0 ? (
            <Select
              label="Model"
              hint="A small, quick model is enough. It need not be the agent's."
              value={model}
              onChange={setModel}
              options={[...new Set([choice.model, model, ...listed])].map((name) => ({ value: name, label: name }))}
            />
          ) : (
            <TextField
              label="Model"
              mono
              hint={offer?.cause === "waiting" ? "The list is shown once Zed has sent a request." : offer?.error}
              value={model}
              onChange={setModel}
            />
          )}
          <Row justify="end">
            <Button variant="primary" disabled={!model.trim()} onClick={() => onChoose(chosen)}>
              Use this model
            </Button>
          </Row>
        </Stack>
      </Card>
    </>
  );
}
