import { Page } from "@/ui";

export default function Rules() {
  return <Page title="Rules" />;
}
