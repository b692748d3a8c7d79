import { useRef } from "react";
import { api, useQuery } from "@/api";
import { Loaded, Page, useArrival } from "@/ui";
import { Activity } from "./Activity";
import { Asks } from "./Asks";
import { AwayNews } from "./Away";
import { BoundedThreads } from "./Boundaries";
import { Guard } from "./Guard";
import { Mode } from "./Mode";
import { Pauses } from "./Pauses";
import { Problems } from "./Problems";

export default function Home() {
  const status = useQuery(api.home.status, [], ["settings", "connections", "reviewer"]);
  const title = useRef<HTMLSpanElement>(null);
  useArrival("home", () => title.current?.scrollIntoView({ block: "end" }));

  return (
    <Page title={<span ref={title}>Home</span>}>
      <Asks />
      <Pauses />
      <Problems onCheck={status.reload} />
      <AwayNews />
      <Loaded query={status}>
        {(current) => (
          <>
            <Guard status={current} />
            <Mode status={current} />
            <BoundedThreads />
            <Activity />
          </>
        )}
      </Loaded>
    </Page>
  );
}
