import { Link, Page } from "@/ui";

export default function FirstRun() {
  return <Page title="Welcome to Chaperone" actions={<Link to="home">Skip</Link>} />;
}
