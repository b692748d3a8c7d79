import { api, useQuery, type screens } from "@/api";
import { Button, commit, Link, Notice } from "@/ui";

/** Says that there is no reviewer, and offers the one at Zed's own provider. */
export function ReviewerOffer({ status }: { status: screens.HomeStatus }) {
  const suggestion = useQuery(api.reviewer.suggestion, [], ["settings", "connections"]).data;
  const connected = [status.guard.connection, ...status.providers].some(
    (c) => c && c.name === suggestion?.choice.connection && c.can_disconnect,
  );
  const choose = (
    <Link to="reviewer" button>
      Choose a reviewer
    </Link>
  );
  const use = suggestion && (
    <Button variant="primary" onClick={() => commit(api.reviewer.use(suggestion.choice))}>
      Use this reviewer
    </Button>
  );
  return (
    <Notice actions={use ?? choose}>
      There is no reviewer yet, so you are asked about whatever the rules cannot settle.
      {suggestion && (
        <>
          {` The model ${suggestion.choice.model} can review through ${suggestion.title}${connected ? "" : " once that is connected"}, with no key to enter. ${suggestion.cost} `}
          <Link to="reviewer">Choose another</Link>
        </>
      )}
    </Notice>
  );
}
