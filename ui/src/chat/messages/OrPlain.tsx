// Shows a text as it is when drawing it fails, as nesting thousands of levels deep can make it.
// Otherwise one such message would keep its whole conversation from ever opening.

import { Component, type ReactNode } from "react";
import { LongText } from "../../content/LongText";

export class OrPlain extends Component<{ text: string; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override render() {
    return this.state.failed ? (
      <div className="max-h-72 overflow-auto p-3">
        <LongText text={this.props.text} mono />
      </div>
    ) : (
      this.props.children
    );
  }
}
