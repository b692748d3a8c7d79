import { Trash2 } from "lucide-react";
import { useState } from "react";
import { api, useQuery } from "@/api";
import { Button, Dialog, Facts, Loaded, plural, toast } from "@/ui";

const number = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const size = (bytes: number) => (bytes < 1e9 ? `${number.format(bytes / 1e6)} MB` : `${number.format(bytes / 1e9)} GB`);

export function StoreDialog({ onClose }: { onClose: () => void }) {
  const store = useQuery(api.threads.store, [], ["steps"]);
  const [clearing, setClearing] = useState(false);

  async function clear() {
    await api.threads.clear();
    onClose();
    toast("The restore points are deleted.");
  }

  if (clearing) {
    return (
      <Dialog
        key="clear"
        title="Delete all restore points?"
        description="No step so far can be undone after this. Your projects and the history stay as they are."
        submit={{ label: "Delete all", danger: true, run: clear }}
        onClose={() => setClearing(false)}
      />
    );
  }
  return (
    <Dialog
      title="Restore points"
      description="Before each step that may change files, Chaperone copies what is new in the project. The copies stay on this computer."
      actions={
        <Button variant="ghost" icon={Trash2} onClick={() => setClearing(true)}>
          Delete all…
        </Button>
      }
      onClose={onClose}
    >
      <Loaded query={store}>
        {({ bytes, max_bytes: most, file_bytes: largest, days }) => (
          <Facts
            rows={[
              ["Room taken", `${size(bytes)} of at most ${size(most)}`],
              ["Kept for", plural(days, "day")],
              ["Covered", "Tracked, untracked and ignored files"],
              ["Not covered", `Secrets, dependencies, build output, .git, and files over ${size(largest)}`],
            ]}
          />
        )}
      </Loaded>
    </Dialog>
  );
}
