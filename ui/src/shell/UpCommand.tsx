// The command that puts Staple in front of a server, as it has to be typed for these pages.

import { Code } from "../controls/Code";
import { useIsRelay } from "../sign-in/me";

export const tunnelCommand = () => `staple up TARGET --relay ${location.origin}`;

export function UpCommand() {
  return <Code>{useIsRelay() ? tunnelCommand() : "staple up"}</Code>;
}
