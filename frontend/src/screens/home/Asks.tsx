import { useState } from "react";
import { api, useQuery } from "@/api";
import { Failure, plural, Section, Stack } from "@/ui";
import { ApproveDialog, type Approving } from "./ApproveDialog";
import { AskCard } from "./AskCard";
import { useAskSlots } from "./useAskSlots";

/** The calls that wait for a person. They stand first on the page, so nothing above them can move them. */
export function Asks() {
  const list = useQuery(api.asks.list, [], ["gate"]);
  const [pointerInside, setPointerInside] = useState(false);
  const slots = useAskSlots(list.data, pointerInside);
  const count = slots.filter((slot) => !slot.ended).length;

  // The dialog outlasts the card of a call that ends while it is open.
  const [approving, setApproving] = useState<Approving>();

  return (
    <>
      {list.error ? (
        <Failure error={list.error} retry={list.reload} />
      ) : (
        slots.length > 0 && (
          <Section
            title="Waiting for you"
            actions={<span className="muted">{count > 0 && plural(count, "request")}</span>}
          >
            <Stack onPointerMove={() => setPointerInside(true)} onPointerLeave={() => setPointerInside(false)}>
              {slots.map((slot) => (
                <AskCard key={slot.id} slot={slot} onApprove={setApproving} />
              ))}
            </Stack>
          </Section>
        )
      )}
      {approving && (
        <ApproveDialog
          {...approving}
          gone={!slots.some((slot) => slot.id === approving.id && !slot.ended && !slot.in_zed)}
          onClose={() => setApproving(undefined)}
        />
      )}
    </>
  );
}
