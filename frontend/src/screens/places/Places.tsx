import { api, useQuery } from "@/api";
import { Loaded, Page } from "@/ui";
import { Copies } from "./Copies";
import { NotSecrets } from "./NotSecrets";
import { PathCheck } from "./PathCheck";
import { PlaceSection } from "./PlaceSection";

export default function Places() {
  const view = useQuery(api.places.view, [], ["settings"]);
  return (
    <Page title="Places" description="Files and folders that agents must stay out of, or ask about first.">
      <Loaded query={view}>
        {({ secrets, not_secrets: notSecrets, checkouts, stores, projects }) => (
          <>
            <Copies projects={projects} />
            <PlaceSection list="secrets" places={secrets} />
            <NotSecrets places={notSecrets} />
            <PlaceSection list="checkouts" places={checkouts} />
            <PlaceSection list="artifact_stores" places={stores} />
            <PathCheck />
          </>
        )}
      </Loaded>
    </Page>
  );
}
