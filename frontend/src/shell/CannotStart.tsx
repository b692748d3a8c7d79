import { RotateCw, ShieldAlert } from "lucide-react";
import { api, type screens } from "@/api";
import { Button, IconTile, Row, Stack } from "@/ui";

export function CannotStart({ failure, retry }: { failure: screens.StartFailure; retry: () => void }) {
  return (
    <main className="cannot-start">
      <Stack role="alert">
        <IconTile icon={ShieldAlert} tone="ask" large />
        <h1>{failure.title}</h1>
        <p className="muted">{failure.message}</p>
        <p>{failure.mend}</p>
      </Stack>
      <Row>
        <Button variant="primary" icon={RotateCw} onClick={retry}>
          Try again
        </Button>
        <Button onClick={() => api.app.quit()}>Quit</Button>
      </Row>
    </main>
  );
}
