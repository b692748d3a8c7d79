import { api, useQuery } from "@/api";
import { Button, commit, Link, Notice } from "@/ui";

/** Says that there is no reviewer, and offers the one at Zed's own provider. */
export function ReviewerOffer() {
  const suggestion = useQuery(api.reviewer.suggestion, [], ["settings", "connections"]).data;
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
          {` ${suggestion.choice.model} can review through ${suggestion.title}, with no key to enter. ${suggestion.cost} `}
          <Link to="reviewer">Choose another</Link>
        </>
      )}
    </Notice>
  );
}
