import { useId, useState } from "react";
import { Dialog, TextField } from "@/ui";

export function AddTool(props: { servers: string[]; onAdd: (tool: string) => void; onClose: () => void }) {
  const id = useId();
  const [server, setServer] = useState(props.servers.length === 1 ? (props.servers[0] ?? "") : "");
  const [tool, setTool] = useState("");

  function add() {
    props.onAdd(server.trim() ? `mcp:${server.trim()}:${tool.trim()}` : tool.trim());
    props.onClose();
  }

  return (
    <Dialog
      title="Add an MCP tool"
      description="A tool also appears by itself once an agent has used it."
      onClose={props.onClose}
      submit={{ label: "Add", disabled: !tool.trim(), run: add }}
    >
      <TextField
        mono
        label="Server"
        hint="Its name in Zed's settings. Leave it empty for another of Zed's own tools."
        list={id}
        value={server}
        onChange={setServer}
      />
      <datalist id={id}>
        {props.servers.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <TextField mono label="Tool" placeholder="create_issue" value={tool} onChange={setTool} />
    </Dialog>
  );
}
