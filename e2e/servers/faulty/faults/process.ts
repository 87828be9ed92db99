// Faults that only a command can have.

import { setTimeout as pause } from "node:timers/promises";
import type { Fault } from "../setup.ts";
import type { Faults } from "./hooks.ts";

function crash(why: string): never {
  console.error(`Error: ${why}`);
  process.exit(1);
}

const crashingOn = (method: string): Fault => ({
  rpc: (request) => (request.method === method ? crash(`Nothing handles ${method}`) : undefined),
});

/** Only the first child of a run need be slow, and it is the one that is offered this version. */
const FIRST_OFFER = "2025-11-25";

export const command = {
  banner: { start: () => console.log("[dotenv] injecting env (0) from .env") },
  discoverCrashes: crashingOn("server/discover"),
  promptsCrash: crashingOn("prompts/list"),
  needsVariable: { start: () => process.env.LIBRARY_SHELF ?? crash("LIBRARY_SHELF is not set") },
  slowFirstAnswer: {
    rpc: ({ params }, correct) => {
      if (params?.protocolVersion !== FIRST_OFFER) return;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5_200);
      return correct();
    },
  },
  outlivesStdin: { start: () => void pause(60_000) },
} satisfies Faults;
