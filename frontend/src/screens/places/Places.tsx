import { Page } from "@/ui";

export default function Places() {
  return <Page title="Places" />;
}
