import { Page } from "@/ui";

export default function History() {
  return <Page title="History" />;
}
