// Three nodes on one PostgreSQL, behind nginx with TLS, as docs/deployment.md sets them up.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  Account,
  Certificate,
  e2eFolder,
  Nginx,
  RELAY_HOST,
  type Relay,
  type RelayOptions,
  waitFor,
} from "../../../harness/index.ts";
import type { Postgres } from "../../../harness/postgres.ts";

/** What every node of a cluster is given. The limits are out of the way of a test's load. */
export const clusterEnv = {
  STAPLE_SECRET_KEY: "the key that all the nodes of a cluster share",
  STAPLE_TUNNEL_RATE: "100000",
  STAPLE_USER_RATE: "100000",
};

/** Somebody whose every request nginx hands to one node. It is the owner, unless `as` says. */
export class AtNode extends Account {
  readonly #number: number;

  constructor(relay: Relay, number: number, token = relay.owner.token) {
    super(relay, token);
    this.#number = number;
  }

  /** The header that picks this node. */
  get steering(): Record<string, string> {
    return { "x-node": `${this.#number}` };
  }

  as(token: string): AtNode {
    return new AtNode(this.relay, this.#number, token);
  }

  override call(method: string, path: string, body?: unknown, init: RequestInit = {}) {
    const headers = { ...init.headers, ...this.steering };
    return super.call(method, path, body, { ...init, headers });
  }
}

export class Cluster {
  readonly nodes: AtNode[];
  /** Its requests go to the nodes in turn. */
  readonly owner: Account;

  static async start(postgres: Postgres, { flags = [], env }: RelayOptions = {}): Promise<Cluster> {
    const certificate = new Certificate();
    const nginx = await Nginx.reserve(certificate);
    const options = {
      flags: ["--database", postgres.url, ...flags],
      env: { ...clusterEnv, ...env },
    };
    const relays = await Promise.all([0, 1, 2].map(() => nginx.startNode(options)));
    await nginx.serve(deployedConfig(nginx.port, certificate, relays));
    return new Cluster(relays);
  }

  private constructor(relays: Relay[]) {
    this.nodes = relays.map((relay, number) => new AtNode(relay, number));
    this.owner = relays[0].owner;
  }

  /** Waits until one of these nodes holds a tunnel, and gives them with that one first. */
  holderFirst(nodes = this.nodes): Promise<AtNode[]> {
    return waitFor("one node to hold the tunnel", async () => {
      const holds = await Promise.all(nodes.map(async (node) => (await tunnelsAt(node)) > 0));
      const holders = nodes.filter((_, index) => holds[index]);
      return holders.length === 1 && [...holders, ...nodes.filter((_, index) => !holds[index])];
    });
  }

  /** Adds a server to the catalog, and gives the id of the owner's instance of it. */
  async addInstance(name: string, url: string): Promise<string> {
    const server = await this.owner.json<{ id: string }>("POST", "/servers", { name, url });
    const instance = { server_id: server.id, name };
    return (await this.owner.json<{ id: string }>("POST", "/mcps", instance)).id;
  }
}

export async function tunnelsAt(node: AtNode): Promise<number> {
  const metrics = await (await node.call("GET", "/metrics")).text();
  return Number(metrics.match(/^staple_tunnels (\d+)$/m)?.[1]);
}

/** deploy/nginx.conf with the test's addresses in it, and one more upstream for each `x-node`. */
function deployedConfig(port: number, { file, keyFile }: Certificate, relays: Relay[]): string {
  const config = readFileSync(join(e2eFolder, "../deploy/nginx.conf"), "utf8")
    .replace(/server 127\.0\.0\.1:7600(.*)/, (_, parameters) =>
      relays.map(({ listen }) => `server ${listen}${parameters}`).join("\n"),
    )
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("relay.example.com", RELAY_HOST)
    .replace("/etc/staple/fullchain.pem", file)
    .replace("/etc/staple/privkey.pem", keyFile)
    .replace("proxy_pass http://staple;", () => "proxy_pass http://staple$http_x_node;");
  const single = relays.map(({ listen }, n) => `upstream staple${n} { server ${listen}; }`);
  return [config, ...single].join("\n");
}
