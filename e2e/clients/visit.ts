// The visit that each official client pays a server: connect, list the tools, call some, leave.

import type { Address } from "../harness/index.ts";

export interface Call {
  name: string;
  arguments: Record<string, unknown>;
}

export interface Visit {
  toolCount: number;
  /** The text of each call's result. */
  replies: string[];
}

/** Calls itself "my-client", asks for progress, and answers the server from `answers`. */
export type Visitor = (address: Address, calls: Call[]) => Promise<Visit>;

export const answers = {
  sampling: {
    role: "assistant",
    model: "canned",
    content: { type: "text", text: "A canned completion" },
  },
  elicitation: { action: "accept", content: { name: "Ada", answer: "Ada" } },
  roots: { roots: [{ uri: "file:///projects/shop", name: "shop" }] },
} as const;
