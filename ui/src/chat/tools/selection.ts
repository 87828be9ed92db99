// The tools that the user has enabled, by instance, for every chat of this browser session.

import { Remembered } from "../remembered";

export const selection = new Remembered<Record<string, string[]>>(
  "sessionStorage",
  "staple.chat.tools",
  {},
);

export function select(mcpId: string, tools: string[]): void {
  selection.set({ ...selection.get(), [mcpId]: tools });
}
