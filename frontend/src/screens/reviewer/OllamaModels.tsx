import { Download, ExternalLink, PackageSearch, RotateCw } from "lucide-react";
import { use, useState } from "react";
import { api, useQuery, type screens } from "@/api";
import {
  Badge,
  Button,
  Card,
  commit,
  Disclosure,
  Empty,
  List,
  ListItem,
  Loading,
  Notice,
  Progress,
  Row,
  Stack,
  toast,
} from "@/ui";
import { Entry, Unsent } from "./Entry";
import { KeyField } from "./KeyField";
import type { Choose } from "./ReviewerPicker";
import { grades, size } from "./words";

const suggestions = [
  { name: "qwen3.5:4b", about: "About 3.5 GB. A good start for a laptop." },
  { name: "qwen3.5:9b", about: "About 7 GB. Slower, for a computer with 16 GB of memory or more." },
];

interface Props {
  server: screens.ReviewerChoice;
  download: screens.ReviewerJob;
  onChoose: Choose;
}

export function OllamaModels({ server: found, download, onChoose }: Props) {
  const [changes, setChanges] = useState<Partial<screens.ReviewerChoice>>();
  const server = { ...found, ...changes };
  const { data: offer, loading, reload } = useQuery(api.reviewer.offer, [server], ["reviewer-models"]);
  const unsettled = use(Unsent).count > 0 || loading;
  if (!offer) return <Loading label="Looking for Ollama…" />;

  async function fetchAndUse(model: string) {
    const { done, wanted } = await api.reviewer.download({ ...server, model });
    if (done && wanted) await onChoose({ ...server, model });
    else if (done) toast(`${model} is downloaded. The reviewer that you chose meanwhile stays.`);
  }

  const address = (
    <Entry
      label="Ollama's address"
      action="Look there"
      setting
      mono
      initial={server.url}
      onEnter={(url) => setChanges({ url, key_env: "" })}
    />
  );
  if (offer.key && offer.cause === "key") {
    return (
      <Card>
        <Stack>
          <KeyField
            server={server}
            state={offer.key}
            refused={offer.error}
            onVariable={(key_env) => setChanges({ ...changes, key_env })}
          />
          <Disclosure title="It runs at another address">{address}</Disclosure>
        </Stack>
      </Card>
    );
  }
  if (offer.error) {
    return (
      <Card>
        <Empty
          icon={PackageSearch}
          title="Ollama was not found"
          actions={
            <>
              <Button icon={ExternalLink} onClick={() => api.app.openURL("https://ollama.com/download")}>
                Get Ollama
              </Button>
              <Button icon={RotateCw} busy={loading} onClick={reload}>
                Look again
              </Button>
            </>
          }
        >
          It is a free program that runs models on your computer. Install and start it, then look again.
        </Empty>
        <Disclosure title="It runs at another address" open={!!changes}>
          {address}
          <p className="muted small">{offer.error}</p>
        </Disclosure>
      </Card>
    );
  }

  const missing = suggestions.filter(({ name }) => !offer.models.some((model) => model.name === name));
  const fetching = download.running ? download.choice.model : undefined;
  return (
    <>
      <List label="Ollama's models">
        {offer.models.map((model) => (
          <Installed
            key={model.name}
            model={model}
            disabled={unsettled}
            onUse={() => onChoose({ ...server, model: model.name })}
          />
        ))}
        {fetching ? (
          <li className="list-item">
            <Row gap={4}>
              <div className="grow">
                <Progress
                  label={`Downloading ${fetching}`}
                  value={download.total ? download.done : undefined}
                  max={download.total}
                  detail={download.total ? `${size(download.done)} of ${size(download.total)}` : "Starting…"}
                />
              </div>
              <Button onClick={() => api.reviewer.stopDownload()}>Stop</Button>
            </Row>
          </li>
        ) : (
          missing.map(({ name, about }) => (
            <ListItem
              key={name}
              title={
                <Row>
                  {name}
                  {name === suggestions[0]?.name && <Badge tone="accent">Suggested</Badge>}
                </Row>
              }
              description={about}
              actions={
                <Button
                  icon={Download}
                  disabled={unsettled}
                  aria-label={`Download and use ${name}`}
                  onClick={() => fetchAndUse(name)}
                >
                  Download and use
                </Button>
              }
            />
          ))
        )}
      </List>
      {download.error && (
        <Notice tone="deny" title="The download failed">
          {download.error}
        </Notice>
      )}
      <Disclosure title={`Found at ${server.url}. Use another model or address`}>
        <Row gap={5} align="start" wrap>
          <Entry
            label="A model from Ollama's library"
            action="Download"
            placeholder="name:size"
            mono
            disabled={!!fetching || unsettled}
            onEnter={(name) => void fetchAndUse(name)}
          />
          {address}
          <Entry
            label="API key, if it needs one"
            action="Save key"
            setting
            type="password"
            hint={offer.key?.found ? "A key is stored." : "Kept in the system keyring."}
            onEnter={(key) => commit(api.reviewer.setKey(server, key))}
          />
        </Row>
      </Disclosure>
    </>
  );
}

function Installed({
  model,
  disabled,
  onUse,
}: {
  model: screens.ReviewerModel;
  disabled: boolean;
  onUse: () => unknown;
}) {
  const grade = model.grade ? grades[model.grade] : undefined;
  const facts = [model.parameters && `${model.parameters} parameters`, size(model.bytes), "installed"];
  return (
    <ListItem
      title={
        <Row wrap>
          {model.name}
          {grade ? (
            <Badge tone={grade.tone} icon={grade.icon}>
              {grade.label}
            </Badge>
          ) : (
            model.small && <Badge tone="ask">Likely too small</Badge>
          )}
        </Row>
      }
      description={
        model.remote_host ? "Runs in the cloud, so reviews leave this computer" : facts.filter(Boolean).join(" · ")
      }
      actions={
        <Button aria-label={`Use ${model.name}`} disabled={disabled} onClick={onUse}>
          Use
        </Button>
      }
    />
  );
}
