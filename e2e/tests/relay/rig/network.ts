// The network between a developer and a relay: a CONNECT proxy that can drop or lose connections.

import { createServer, type IncomingMessage } from "node:http";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { onTestFinished } from "vitest";
import type { Relay } from "../../../harness/index.ts";
import { listenOnLoopback } from "./listening.ts";

export class Network {
  /** The value for `HTTPS_PROXY`. */
  url = "";
  readonly requests: IncomingMessage[] = [];
  readonly #sockets: Duplex[] = [];

  /** Whatever it is asked for, it connects to this relay alone. */
  static async to(relay: Relay): Promise<Network> {
    const network = new Network();
    const proxy = createServer().on("connect", (request, near) => {
      const far = connect(Number(new URL(relay.url).port), "127.0.0.1");
      network.requests.push(request);
      for (const socket of [near, far]) network.#sockets.push(socket.on("error", () => {}));
      near.write("HTTP/1.1 200 OK\r\n\r\n");
      near.pipe(far).pipe(near);
    });
    network.url = await listenOnLoopback(proxy);
    onTestFinished(() => network.drop());
    return network;
  }

  /** Closes the connections made so far. */
  drop(): void {
    for (const socket of this.#sockets.splice(0)) socket.destroy();
  }

  /** Leaves them open and carries nothing more on them, as when a laptop has slept. */
  fallSilent(): void {
    for (const socket of this.#sockets) socket.unpipe();
  }
}
