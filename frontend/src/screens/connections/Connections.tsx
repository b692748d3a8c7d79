import { Page } from "@/ui";

export default function Connections() {
  return <Page title="Connections" />;
}
