import { Component, type ReactNode } from "react";
import { messageOf } from "@/api";
import { Failure, Page } from "@/ui";

/** Keeps a fault in one screen from blanking the window, where asks may be waiting. */
export class Boundary extends Component<{ children: ReactNode }, { error?: string }> {
  state: { error?: string } = {};

  static getDerivedStateFromError(cause: unknown) {
    return { error: messageOf(cause) };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="Something went wrong" description="Chaperone itself is still running, and the other screens work.">
        <Failure
          title="This screen could not be shown"
          error={this.state.error}
          retry={() => this.setState({ error: undefined })}
        />
      </Page>
    );
  }
}
