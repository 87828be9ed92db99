// One client's conversation over a transport on which everything comes down a single stream.

import { dispatch, dispatchBatch } from "./dispatch.ts";
import { type Message, parse, parseError } from "./messages.ts";
import type { Setup } from "./setup.ts";

/** Gives the function that takes in each of the client's lines. */
export function converse(setup: Setup, say: (line: Message | Message[]) => void) {
  let agreed: unknown;
  return (line: string): void => {
    const parsed = parse(line);
    if (!parsed) say(parseError);
    else if (Array.isArray(parsed)) {
      const said = dispatchBatch(parsed, agreed, setup);
      if ([said].flat().length > 0) say(said);
    } else {
      for (const said of dispatch(parsed, setup)) {
        agreed ??= said.result?.protocolVersion;
        say(said);
      }
    }
  };
}
