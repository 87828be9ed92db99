// Catches a fault in the pages themselves, so that the user never faces a blank tab.

import { Component, type ReactNode } from "react";
import { Failure } from "../controls/Placeholder";
import { Page } from "./Page";

export class CrashBoundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state: { error: Error | null } = { error: null };

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (this.state.error === null) {
      return this.props.children;
    }
    return (
      <Page title="Error">
        <Failure
          title="This page broke, but recording goes on"
          error={this.state.error}
          onRetry={() => location.reload()}
        />
      </Page>
    );
  }
}
