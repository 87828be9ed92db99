// The two places where Staple records: on the developer's own machine, and on a relay.

import { Relay, Staple } from "../../../harness/index.ts";

export const places = ["a laptop", "a relay"] as const;

export interface Place {
  /** The machine that `up` runs on. */
  developer: Staple;
  /** The machine whose data folder has the recordings. */
  keeper: Staple;
  relay?: Relay;
}

export async function goTo(place: (typeof places)[number]): Promise<Place> {
  if (place === "a laptop") {
    const staple = new Staple();
    return { developer: staple, keeper: staple };
  }
  const relay = await Relay.start();
  return { developer: relay.owner.developer(), keeper: relay.staple, relay };
}
