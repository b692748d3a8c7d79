import { Bot, Cloud, Laptop } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { api, useQuery, type screens } from "@/api";
import { Badge, Button, ChoiceCards, commit, List, ListItem, Loaded, Notice, Row, Stack } from "@/ui";
import { OllamaModels } from "./OllamaModels";
import { ProviderForm } from "./ProviderForm";
import { Reach } from "./Reach";
import { seconds } from "./words";

/** Chooses the reviewer and saves the choice. Once there is one, it shows that, with a way to test or change it. */
export function ReviewerPicker() {
  const query = useQuery(api.reviewer.view, [], ["settings", "reviewer"]);
  return <Loaded query={query}>{(view) => <Model view={view} />}</Loaded>;
}

export function Model({ view }: { view: screens.ReviewerView }) {
  const [changing, setChanging] = useState(false);
  const choosing = changing || !view.choice.model;

  // The button that swaps one view for the other vanishes, and must not take the focus along.
  const frame = useRef<HTMLDivElement>(null);
  const wasChoosing = useRef(choosing);
  useEffect(() => {
    if (wasChoosing.current !== choosing && document.activeElement === document.body) frame.current?.focus();
    wasChoosing.current = choosing;
  }, [choosing]);

  async function choose(choice: screens.ReviewerChoice) {
    await commit(api.reviewer.use(choice));
    setChanging(false);
    void api.reviewer.test();
  }

  return (
    <Stack ref={frame} tabIndex={-1} style={{ outline: "none" }}>
      {choosing ? <Chooser view={view} onChoose={choose} /> : <InUse view={view} onChange={() => setChanging(true)} />}
      {choosing && view.choice.model && (
        <Row justify="end">
          <Button onClick={() => setChanging(false)}>Keep {view.choice.model}</Button>
        </Row>
      )}
    </Stack>
  );
}

function InUse({ view, onChange }: { view: screens.ReviewerView; onChange: () => void }) {
  const { choice, test } = view;
  const trouble = view.fault || (!test.running && view.trouble) || test.error;
  return (
    <>
      <List>
        <ListItem
          icon={Bot}
          tone={trouble ? "ask" : "review"}
          title={
            <Row wrap>
              {choice.model}
              <span role="status">
                {test.finished && !trouble && <Badge tone="allow">Answered in {seconds(test.done)}</Badge>}
              </span>
            </Row>
          }
          description={view.server}
          actions={
            <>
              <Button busy={test.running} onClick={() => void api.reviewer.test()}>
                Test connection
              </Button>
              <Button onClick={onChange}>Change</Button>
            </>
          }
        />
        <Reach choice={choice} />
      </List>
      {trouble && (
        <Notice tone="ask" title="The reviewer gives no verdicts">
          {trouble}
        </Notice>
      )}
    </>
  );
}

export type Choose = (choice: screens.ReviewerChoice) => Promise<void>;

function Chooser({ view, onChoose }: { view: screens.ReviewerView; onChoose: Choose }) {
  const query = useQuery(api.reviewer.servers, [], ["settings"]);
  const elsewhere = view.choice.provider !== "" && view.choice.provider !== "ollama";
  const [where, setWhere] = useState(elsewhere ? "provider" : "ollama");
  return (
    <>
      <ChoiceCards
        label="Where the reviewer runs"
        value={where}
        onChange={setWhere}
        options={[
          {
            value: "ollama",
            label: "Ollama",
            icon: Laptop,
            description: "Free and private. Runs on your own computer.",
          },
          {
            value: "provider",
            label: "Another provider",
            icon: Cloud,
            description: "Anthropic, OpenAI, Google, LM Studio or any compatible server.",
          },
        ]}
      />
      <Loaded query={query}>
        {(servers) =>
          where === "ollama" ? (
            <OllamaModels server={servers.ollama} download={view.download} onChoose={onChoose} />
          ) : (
            <ProviderForm
              providers={servers.providers}
              current={elsewhere ? view.choice : undefined}
              onChoose={onChoose}
            />
          )
        }
      </Loaded>
    </>
  );
}
