import { use, useState } from "react";
import { api, useQuery, type screens } from "@/api";
import { Button, Card, Failure, List, Loading, Row, Select, Stack, TextField } from "@/ui";
import { Entry, Unsent } from "./Entry";
import { KeyField } from "./KeyField";
import { Reach } from "./Reach";
import type { Choose } from "./ReviewerPicker";

// Stands in a list for "something that is not in this list". No name or address holds a newline.
const other = "\n";

interface Props {
  providers: screens.ReviewerProvider[];
  current?: screens.ReviewerChoice;
  onChoose: Choose;
}

export function ProviderForm({ providers, current, onChoose }: Props) {
  const known = providers.find((p) => p.choice.url === current?.url);
  const [name, setName] = useState(known?.name ?? (current ? other : ""));
  const [server, setServer] = useState(current && { ...current, model: "" });

  function pick(next: string) {
    setName(next);
    setServer(providers.find((p) => p.name === next)?.choice);
  }

  return (
    <Card>
      <Stack gap={4}>
        <Select
          label="Provider"
          value={name}
          onChange={pick}
          options={[
            { value: "", label: "Choose a provider…", disabled: true },
            ...providers.filter((p) => p.in_zed).map((p) => ({ value: p.name, label: `${p.name} (set up in Zed)` })),
            ...providers.filter((p) => !p.in_zed).map((p) => ({ value: p.name, label: p.name })),
            { value: other, label: "Another OpenAI-compatible server…" },
          ]}
        />
        {name === other && (
          <Entry
            label="Address"
            action="Connect"
            setting
            placeholder="https://llm.example.com/v1"
            mono
            initial={server?.url ?? ""}
            onEnter={(url) => setServer({ provider: "openai", url, model: "", key_env: "" })}
          />
        )}
        {server && (
          <Server
            key={server.url}
            server={server}
            named={providers.find((p) => p.name === name)?.models ?? []}
            initial={server.url === current?.url ? current.model : ""}
            onVariable={(key_env) => setServer({ ...server, key_env })}
            onChoose={onChoose}
          />
        )}
      </Stack>
    </Card>
  );
}

interface ServerProps {
  server: screens.ReviewerChoice;
  /** The models that Zed's settings name for it. */
  named: string[];
  initial: string;
  onVariable: (name: string) => void;
  onChoose: Choose;
}

function Server({ server, named, initial, onVariable, onChoose }: ServerProps) {
  const { data: offer, reload } = useQuery(api.reviewer.offer, [server], ["reviewer-models"]);
  const [model, setModel] = useState(initial);
  const [typing, setTyping] = useState(false);
  const unsent = use(Unsent).count > 0;
  if (!offer) return <Loading label="Asking for its models…" />;
  if (offer.cause === "unset") return <Failure title="This address cannot be used" error={offer.error} />;

  const needsKey = offer.cause === "key";
  const models = [...new Set([...named, ...offer.models.map((m) => m.name), initial].filter(Boolean))];
  function pick(value: string) {
    setTyping(value === other);
    setModel(value === other ? "" : value);
  }

  return (
    <>
      {offer.key && (
        <KeyField server={server} state={offer.key} refused={needsKey ? offer.error : ""} onVariable={onVariable} />
      )}
      {offer.error && !needsKey && (
        <Failure title="Its models could not be listed" error={offer.error} retry={reload} />
      )}
      {/* A key may be good for reviews and yet not for the list of models. */}
      {(!needsKey || offer.key?.found) && (
        <>
          {models.length > 0 && (
            <Select
              label="Model"
              hint="A small, quick model is enough. It need not be the agent's."
              value={typing ? other : model}
              onChange={pick}
              options={[
                { value: "", label: "Choose a model…", disabled: true },
                ...models.map((name) => ({ value: name, label: name })),
                { value: other, label: "Another name…" },
              ]}
            />
          )}
          {(typing || models.length === 0) && <TextField label="Model name" mono value={model} onChange={setModel} />}
        </>
      )}
      <List>
        <Reach choice={server} />
      </List>
      <Row justify="end">
        <Button variant="primary" disabled={!model.trim() || unsent} onClick={() => onChoose({ ...server, model })}>
          Use this model
        </Button>
      </Row>
    </>
  );
}
