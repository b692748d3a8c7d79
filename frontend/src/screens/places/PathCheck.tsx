import { useEffect, useRef, useState } from "react";
import { api, useQuery } from "@/api";
import { Card, Section, Stack, VerdictBadge, Visible } from "@/ui";
import { PathField } from "./PathField";
import styles from "./Places.module.css";

export function PathCheck() {
  const [path, setPath] = useState("");
  const check = useQuery(api.places.check, path.trim() ? [path] : null, ["settings"]);
  const answers =
    check.data && !check.error ? Object.entries({ Reading: check.data.read, Changing: check.data.change }) : [];

  // The field is the last thing on the page, so the answers would appear below the fold.
  const card = useRef<HTMLDivElement>(null);
  const answered = answers.length > 0;
  useEffect(() => {
    if (answered && card.current?.contains(document.activeElement)) card.current.scrollIntoView({ block: "start" });
  }, [answered]);

  return (
    <Section title="Check a path" description="See what happens when an agent reaches for it.">
      <Card ref={card}>
        <Stack gap={answered ? 3 : 0}>
          <PathField
            files
            hideLabel
            label="Path to check"
            placeholder="~/.ssh/id_ed25519"
            error={check.error}
            value={path}
            onChange={setPath}
          />
          <dl className={styles.answers} aria-live="polite">
            {answers.map(([what, decision]) => (
              <div key={what}>
                <dt className="muted">{what}</dt>
                <dd>
                  <VerdictBadge verdict={decision.decision} />
                </dd>
                <dd>
                  <Visible text={decision.reason} />
                </dd>
              </div>
            ))}
          </dl>
        </Stack>
      </Card>
    </Section>
  );
}
