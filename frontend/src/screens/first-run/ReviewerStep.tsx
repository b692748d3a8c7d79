import { api, useQuery } from "@/api";
import { Button } from "@/ui";
import { ReviewerPicker } from "../reviewer/ReviewerPicker";
import { Step, type Way } from "./Step";

export function ReviewerStep({ back, next }: Way) {
  const status = useQuery(api.home.status, [], ["settings"]);
  const chosen = status.data?.no_reviewer === false;
  const downloading = useQuery(api.reviewer.view, [], ["reviewer"]).data?.download.running;
  return (
    <Step
      title="Choose a reviewer"
      description="A second model that answers what rules cannot. Without one, those questions come to you."
      back={back}
      buttons={
        <Button variant={chosen ? "primary" : "secondary"} onClick={next}>
          {chosen ? "Continue" : downloading ? "Continue while it downloads" : "Continue without a reviewer"}
        </Button>
      }
    >
      <ReviewerPicker />
    </Step>
  );
}
