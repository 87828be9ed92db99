// A real nginx on loopback, in front of one or several nodes of a relay.

import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Server } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { type Certificate, RELAY_HOST } from "./certificate.ts";
import { temporaryFolder } from "./folder.ts";
import { Program } from "./program.ts";
import { Relay, type RelayOptions } from "./relay.ts";

/**
 * A relay must know its public URL before it starts, and nginx the relay's address. So the port
 * is opened first and nginx inherits the socket, which leaves no moment for another test to take it.
 */
export class Nginx {
  readonly port: number;
  /** The public URL of the nodes behind it. */
  readonly origin: string;
  readonly certificate?: Certificate;
  readonly #socket: Server;

  static async reserve(certificate?: Certificate): Promise<Nginx> {
    const socket = createServer((connection) => connection.destroy());
    await once(socket.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void socket.close());
    return new Nginx(socket, certificate);
  }

  private constructor(socket: Server, certificate?: Certificate) {
    this.#socket = socket;
    this.certificate = certificate;
    this.port = (socket.address() as AddressInfo).port;
    this.origin = `${certificate ? "https" : "http"}://${RELAY_HOST}:${this.port}`;
  }

  /** Starts a node that expects to be behind this nginx. */
  startNode({ flags = [], ...options }: RelayOptions = {}): Promise<Relay> {
    return Relay.start({
      publicUrl: this.origin,
      certificate: this.certificate,
      flags: ["--trust-proxy", ...flags],
      ...options,
    });
  }

  /** Starts nginx, which hands requests to the nodes in turn and skips one that is down. */
  proxyTo(...nodes: Relay[]): Promise<Program> {
    const { file, keyFile } = this.certificate ?? {};
    return this.serve(`
      map $http_upgrade $upgrade_or_keep { default upgrade; "" ""; }
      upstream nodes { ${nodes.map(({ listen }) => `server ${listen} max_fails=0;`).join(" ")} }
      server {
        listen 127.0.0.1:${this.port} ${file ? "ssl" : ""};
        ${file ? `ssl_certificate ${file}; ssl_certificate_key ${keyFile};` : ""}
        client_max_body_size 0;
        location / {
          proxy_pass http://nodes;
          proxy_http_version 1.1;
          proxy_set_header Host $http_host;
          proxy_set_header Upgrade $http_upgrade;
          proxy_set_header Connection $upgrade_or_keep;
          proxy_set_header X-Forwarded-For $remote_addr;
          proxy_buffering off;
          proxy_request_buffering off;
          proxy_read_timeout 1h;
        }
      }`);
  }

  /** Starts nginx with this inside its `http` block. It must listen on `127.0.0.1:${port}`. */
  async serve(http: string): Promise<Program> {
    const folder = temporaryFolder();
    const file = join(folder, "nginx.conf");
    const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    writeFileSync(
      file,
      `daemon off;
      user ${userInfo().username};
      pid nginx.pid;
      error_log stderr notice;
      events { worker_connections 1024; }
      http {
        access_log off;
        ${scratch.map((name) => `${name}_temp_path ${name};`).join(" ")}
        ${http}
      }`,
    );
    const program = new Program(["nginx", "-p", folder, "-e", "stderr", "-c", file], {
      env: { NGINX: "3;" },
      // Node has no public way to a server's descriptor.
      inherit: Reflect.get(this.#socket, "_handle").fd,
    });
    this.#socket.close();
    await program.printed(/start worker process \d/, "stderr");
    return program;
  }
}

/** One node behind nginx, which ends TLS if it is given a certificate. */
export async function relayBehindNginx(options: RelayOptions = {}): Promise<Relay> {
  const nginx = await Nginx.reserve(options.certificate);
  const relay = await nginx.startNode(options);
  await nginx.proxyTo(relay);
  return relay;
}
