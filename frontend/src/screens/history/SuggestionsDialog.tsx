import { CircleCheck, Plus } from "lucide-react";
import { api, type rulekit, type screens } from "@/api";
import { Button, Code, Dialog, Empty, Facts, List, ListItem, plural, preview, Visible } from "@/ui";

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

export function SuggestionsDialog(props: { suggestions: rulekit.Suggestion[]; onClose: () => void }) {
  const add = ({ tool, rule: { pattern }, words }: rulekit.Suggestion) =>
    preview(api.history.acceptSuggestion(tool, pattern), {
      title: "Allow this from now on",
      description: "The rule holds in every project. Secrets, protected places and deny rules still come first.",
      confirm: "Save the rule",
      tucked: true,
      children: <RuleWords label="Always allow" rules={[{ pattern, words }]} />,
    });
  return (
    <Dialog
      wide
      title="Suggested rules"
      description="You allowed each of these at least three times lately, and never denied it."
      onClose={props.onClose}
    >
      {props.suggestions.length === 0 ? (
        <Empty icon={CircleCheck} tone="allow" title="Nothing more to suggest" />
      ) : (
        <List label="Suggestions">
          {props.suggestions.map((suggestion) => (
            <ListItem
              key={`${suggestion.tool} ${suggestion.rule.pattern}`}
              title={<Visible text={suggestion.words} />}
              description={`Allowed ${plural(suggestion.approved, "time")}${suggestion.tool === "terminal" ? "" : `, for ${suggestion.tool}`}`}
              actions={
                <Button small icon={Plus} onClick={() => add(suggestion)}>
                  Add rule…
                </Button>
              }
            />
          ))}
        </List>
      )}
    </Dialog>
  );
}
