import { useState } from "react";
import { api, useQuery } from "@/api";
import { Button, commit } from "@/ui";
import { ReviewerPicker } from "../reviewer/ReviewerPicker";
import { Step, type Way } from "./Step";

export function ReviewerStep({ back, next }: Way) {
  const status = useQuery(api.home.status, [], ["settings"]);
  const chosen = status.data?.no_reviewer === false;
  const downloading = useQuery(api.reviewer.view, [], ["reviewer"]).data?.download.running;
  const suggestion = useQuery(api.reviewer.suggestion, [], ["settings"]).data;
  const [where, setWhere] = useState<string>();
  const offered = status.data?.no_reviewer && (where ?? "connection") === "connection" && suggestion;

  async function accept() {
    if (!offered) return;
    await commit(api.reviewer.use(offered.choice), { quiet: true });
    await next();
  }

  return (
    <Step
      title="Choose a reviewer"
      description="A second model that answers what rules cannot. Without one, those questions come to you."
      back={back}
      buttons={
        <>
          <Button variant={chosen ? "primary" : "secondary"} onClick={next}>
            {chosen ? "Continue" : downloading ? "Continue while it downloads" : "Continue without a reviewer"}
          </Button>
          {offered && (
            <Button variant="primary" onClick={accept}>
              Use this reviewer
            </Button>
          )}
        </>
      }
    >
      <ReviewerPicker onWhere={setWhere} />
    </Step>
  );
}
