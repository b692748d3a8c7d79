import { CircleCheck, Plus } from "lucide-react";
import { api, type screens } from "@/api";
import { Button, Code, commit, Dialog, Empty, Facts, List, ListItem, plural, Visible } from "@/ui";
import { whereItHolds } from "../rules/Approvals";

/** Rules in plain words, each with its exact pattern. */
export function RuleWords({ label, rules }: { label: string; rules: screens.NarrowRule[] }) {
  return rules.map(({ words, pattern }) => (
    <Facts
      key={pattern}
      rows={[
        [label, <Visible text={words} />],
        ["Pattern", <Code>{pattern}</Code>],
      ]}
    />
  ));
}

export function SuggestionsDialog(props: { suggestions: screens.ApprovalView[]; onClose: () => void }) {
  return (
    <Dialog
      wide
      title="Suggested approvals"
      description="You allowed such calls at least three times lately, and denied none. Approved, they run without asking."
      onClose={props.onClose}
    >
      {props.suggestions.length === 0 ? (
        <Empty icon={CircleCheck} tone="allow" title="Nothing more to suggest" />
      ) : (
        <List label="Suggestions">
          {props.suggestions.map((suggestion) => (
            <ListItem
              key={suggestion.id}
              title={<Visible text={suggestion.words} />}
              description={
                <Visible text={`${whereItHolds(suggestion)} · Allowed ${plural(suggestion.use.count, "time")}`} />
              }
              actions={
                <Button small icon={Plus} onClick={() => commit(api.history.acceptSuggestion(suggestion.id))}>
                  Approve
                </Button>
              }
            />
          ))}
        </List>
      )}
    </Dialog>
  );
}
