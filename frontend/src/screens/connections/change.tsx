import { api, type connect } from "@/api";
import { commit, Notice, preview, Visible } from "@/ui";
import styles from "./Connections.module.css";

export function Sentences({ sentences }: { sentences: string[] }) {
  return (
    sentences.length > 0 && (
      <ul className={styles.sentences}>
        {sentences.map((sentence) => (
          <li key={sentence}>
            <Visible text={sentence} />
          </li>
        ))}
      </ul>
    )
  );
}

/** What the user must know before connecting. For Zed's hosted AI that is a price, which stands out. */
export function ConnectNotes({ hosted, notes }: { hosted: boolean; notes: string[] }) {
  const sentences = <Sentences sentences={notes} />;
  return hosted ? (
    <Notice tone="ask" title="There is a catch">
      {sentences}
    </Notice>
  ) : (
    sentences
  );
}

export const whatConnectingDoes: Record<connect.Kind, string> = {
  provider: "Zed's requests will pass through Chaperone, which checks each action before it runs.",
  agent: "Zed will start the agent through Chaperone, which answers its requests for permission.",
};

/** Shows the change, and makes it if the user agrees. */
export function proposeConnect({ key, title, kind, hosted }: connect.Connection) {
  return preview(api.connections.connect(key), ({ notes }) => ({
    title: `Connect ${title}`,
    description: whatConnectingDoes[kind],
    confirm: "Connect",
    children: <ConnectNotes hosted={hosted} notes={notes} />,
  }));
}

/** Shows the change first. Zed's hosted AI, on which sign-in and updates hang, is let go at once, with Undo. */
export function proposeDisconnect({ key, title, hosted }: connect.Connection) {
  const change = api.connections.disconnect(key);
  if (hosted) return commit(change.then(({ proposal }) => proposal));
  return preview(change, ({ notes }) => ({
    title: `Disconnect ${title}`,
    description: "Chaperone will no longer check its actions. Your other edits of Zed's settings are kept.",
    confirm: "Disconnect",
    children: <Sentences sentences={notes} />,
  }));
}
