import { api } from "@/api";
import { commit, ListItem, Segmented, toast } from "@/ui";

/** The choice between a notification and Zed's own prompt. With `quiet`, no toast confirms it. */
export function AskIn({ inZed, quiet }: { inZed: boolean; quiet?: boolean }) {
  return (
    <ListItem
      title="Ask me in"
      description={
        inZed
          ? "You answer in Zed's agent panel. Where Zed has no prompt for a call, a notification asks all the same."
          : "You answer a notification, or in this window. Zed can ask in its agent panel instead."
      }
      actions={
        <Segmented
          label="Ask me in"
          value={inZed ? "zed" : "notification"}
          options={[
            { value: "notification", label: "A notification" },
            { value: "zed", label: "Zed's prompt" },
          ]}
          onChange={(place) => void commit(api.settings.setAskInZed(place === "zed"), { quiet }).catch(toast.error)}
        />
      }
    />
  );
}
