// Finds in an address the part that tells who is behind it, since the rest is anyone's to choose.

export interface Destination {
  kind: "site" | "loopback" | "scheme";
  /** The host, in ASCII so that no look-alike letter passes for another; or else the scheme. */
  name: string;
}

const LOOPBACK = /^(127(\.\d+){3}|\[::1\]|(.+\.)?localhost)$/;

export function destinationOf(address: string): Destination {
  const { protocol, host, hostname } = new URL(address);
  if (protocol !== "https:" && protocol !== "http:") {
    return { kind: "scheme", name: protocol };
  }
  return { kind: LOOPBACK.test(hostname) ? "loopback" : "site", name: host };
}
