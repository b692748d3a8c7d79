import { Bot, Cloud, Coins, Laptop, Link2 } from "lucide-react";
import { useCallback, useEffect, useRef, useState } from "react";
import { api, useQuery, type screens } from "@/api";
import {
  Badge,
  Button,
  ChoiceCards,
  commit,
  formatTime,
  List,
  ListItem,
  Loaded,
  Notice,
  plural,
  Row,
  Stack,
  toast,
} from "@/ui";
import { ConnectionForm, ConnectionTerms } from "./ConnectionForm";
import { Unsent } from "./Entry";
import { KeyField } from "./KeyField";
import { OllamaModels } from "./OllamaModels";
import { ProviderForm } from "./ProviderForm";
import { Reach } from "./Reach";
import { seconds } from "./words";

interface Steered {
  /** Is told which kind of reviewer is selected. The caller then has the button that accepts Zed's own provider. */
  onWhere?: (where: string) => void;
}

/** Chooses the reviewer and saves the choice. Once there is one, it shows that, with a way to test or change it. */
export function ReviewerPicker({ onWhere }: Steered) {
  const query = useQuery(api.reviewer.view, [], ["settings", "reviewer"]);
  return <Loaded query={query}>{(view) => <Model view={view} onWhere={onWhere} />}</Loaded>;
}

export function Model({ view, onWhere }: Steered & { view: screens.ReviewerView }) {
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
    if (!choice.connection) void api.reviewer.test();
  }

  return (
    <Stack ref={frame} tabIndex={-1} style={{ outline: "none" }}>
      {choosing ? (
        <Chooser view={view} onChoose={choose} onWhere={view.choice.model ? undefined : onWhere} />
      ) : (
        <InUse view={view} onChange={() => setChanging(true)} />
      )}
      {choosing && view.choice.model && (
        <Row justify="end">
          <Button onClick={() => api.reviewer.keep().then(() => setChanging(false))}>Keep {view.choice.model}</Button>
        </Row>
      )}
    </Stack>
  );
}

function InUse({ view, onChange }: { view: screens.ReviewerView; onChange: () => void }) {
  const { choice, test, spent, waiting } = view;
  const trouble = view.fault || (!waiting && ((!test.running && view.trouble) || test.error));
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
              <Button busy={test.running} disabled={!!waiting} onClick={() => void api.reviewer.test()}>
                Test connection
              </Button>
              <Button onClick={onChange}>Change</Button>
            </>
          }
        />
        <Reach choice={choice} />
        {(spent.usage.reviews > 0 || choice.connection) && (
          <ListItem
            icon={Coins}
            title={`${plural(spent.usage.reviews, "review")} and ${plural(spent.usage.tokens, "token")} used`}
            description={`${spent.usage.reviews > 0 ? `Since ${formatTime(spent.since)}. ` : ""}Its tests are counted with its rating.`}
          />
        )}
      </List>
      {waiting && !view.fault && <Notice title="The reviewer is waiting for Zed">{waiting}</Notice>}
      {trouble && (
        <Notice tone="ask" title="The reviewer gives no verdicts">
          {trouble}
        </Notice>
      )}
      {view.needs_key && <MissingKey choice={choice} refused={view.trouble} />}
    </>
  );
}

/** Takes a key for a server that turned out to need one, and tries it. */
function MissingKey({ choice, refused }: { choice: screens.ReviewerChoice; refused: string }) {
  const key = useQuery(api.reviewer.offer, [choice], ["reviewer-models"]).data?.key;
  const test = () => void api.reviewer.test();
  return (
    <KeyField
      server={choice}
      state={key ?? { found: false, variable: "", no_keyring: false }}
      refused={refused}
      onSaved={test}
      onVariable={(key_env) =>
        void commit(api.reviewer.use({ ...choice, key_env }))
          .then(test)
          .catch(toast.error)
      }
    />
  );
}

export type Choose = (choice: screens.ReviewerChoice) => Promise<void>;

interface ChooserProps extends Steered {
  view: screens.ReviewerView;
  onChoose: Choose;
}

function Chooser(props: ChooserProps) {
  const query = useQuery(api.reviewer.suggestion, [], ["settings"]);
  const [count, setCount] = useState(0);
  const add = useCallback((by: number) => setCount((now) => now + by), []);
  if (query.data === undefined && !query.error) return null;
  return (
    <Unsent value={{ count, add }}>
      <Choices {...props} suggestion={query.data ?? undefined} />
    </Unsent>
  );
}

function Choices({ view, onChoose, onWhere, suggestion }: ChooserProps & { suggestion?: screens.ReviewerSuggestion }) {
  const query = useQuery(api.reviewer.servers, [], ["settings"]);
  const elsewhere = view.choice.provider !== "" && view.choice.provider !== "ollama";
  const [picked, setPicked] = useState<string>();
  const own = elsewhere ? "provider" : "ollama";
  const first = view.choice.model && !view.choice.connection ? own : "connection";
  const where = (picked ?? first) === "connection" && !suggestion ? own : (picked ?? first);
  function setWhere(next: string) {
    setPicked(next);
    onWhere?.(next);
  }
  const zeds = suggestion && {
    value: "connection",
    label: "Zed's provider",
    icon: Link2,
    description: `${suggestion.title}. No key to enter, and nothing to download.`,
  };
  return (
    <>
      <ChoiceCards
        label="Where the reviewer runs"
        value={where}
        onChange={setWhere}
        min={180}
        options={[
          ...(zeds ? [zeds] : []),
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
          where === "connection" && suggestion ? (
            onWhere ? (
              <ConnectionTerms suggestion={suggestion} />
            ) : (
              <ConnectionForm suggestion={suggestion} onChoose={onChoose} />
            )
          ) : where === "ollama" ? (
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
