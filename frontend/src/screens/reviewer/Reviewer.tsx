import { Page } from "@/ui";

export default function Reviewer() {
  return <Page title="Reviewer" />;
}
