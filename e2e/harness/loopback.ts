// Preloaded into other people's Node servers: keeps them on loopback and prints the port they got.

import { type AddressInfo, Server } from "node:net";

const listen = Server.prototype.listen;

Server.prototype.listen = function (this: Server, port: unknown, ...rest: unknown[]) {
  this.once("listening", () => {
    console.error(`Listening on http://127.0.0.1:${(this.address() as AddressInfo).port}`);
  });
  const callbacks = rest.filter((argument) => typeof argument === "function");
  return Reflect.apply(listen, this, [Number(port), "127.0.0.1", ...callbacks]);
};
