import { api, type connect } from "@/api";
import { preview, Visible } from "@/ui";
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

export const whatConnectingDoes: Record<connect.Kind, string> = {
  provider: "Zed's requests will pass through Chaperone, which checks each action before it runs.",
  agent: "Zed will start the agent through Chaperone, which answers its requests for permission.",
};

/** Shows the change, and makes it if the user agrees. */
export async function proposeConnect({ key, title, kind }: connect.Connection) {
  const { proposal, notes } = await api.connections.connect(key);
  return preview(proposal, {
    title: `Connect ${title}`,
    description: whatConnectingDoes[kind],
    confirm: "Connect",
    children: <Sentences sentences={notes} />,
  });
}

export async function proposeDisconnect({ key, title }: connect.Connection) {
  const { proposal, notes } = await api.connections.disconnect(key);
  return preview(proposal, {
    title: `Disconnect ${title}`,
    description: "Chaperone will no longer check its actions. Your other edits of Zed's settings are kept.",
    confirm: "Disconnect",
    children: <Sentences sentences={notes} />,
  });
}
