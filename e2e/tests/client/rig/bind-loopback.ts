// Preloaded into the conformance suite, to keep its servers on loopback. It reads each port straight
// after `listen`, and naming a host there would put the binding off until a lookup is done.

import { Server } from "node:net";

const bind = Reflect.get(Server.prototype, "_listen2");

Reflect.set(Server.prototype, "_listen2", function (this: Server, ...args: unknown[]) {
  const [_address, port, _family, ...rest] = args;
  return Reflect.apply(bind, this, ["127.0.0.1", port, 4, ...rest]);
});
