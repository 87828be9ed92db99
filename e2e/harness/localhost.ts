// Makes this Node process resolve `*.localhost` to loopback, which not every resolver does.

import dns from "node:dns";

const lookup = dns.lookup;

dns.lookup = Object.assign(
  (name: string, ...rest: unknown[]) =>
    Reflect.apply(lookup, dns, [name.endsWith(".localhost") ? "127.0.0.1" : name, ...rest]),
  lookup,
);
