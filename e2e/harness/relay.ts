// Starts a relay, and gives it users, each with an API token and machines of their own.

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import "./localhost.ts";
import type { Certificate } from "./certificate.ts";
import { e2eFolder } from "./paths.ts";
import type { Exit, Program, ProgramOptions, RunOptions } from "./program.ts";
import { Staple } from "./staple.ts";

type Env = ProgramOptions["env"];

export const PASSWORD = "a password for the tests";

export interface RelayOptions {
  /** By default `http://localhost:0`. With a port other than 0, the node is behind a proxy. */
  publicUrl?: string;
  flags?: string[];
  env?: Env;
  /** What clients must trust to reach the public URL. */
  certificate?: Certificate;
  /** Whose data folder and `STAPLE_TOKEN` the relay has. By default, new ones. */
  staple?: Staple;
}

/** The first line of `staple serve --public-url URL --json`. */
interface Greeting {
  api_url: string;
  listen: string;
  invitation_url: string | null;
}

export class Relay {
  /** The operator's machine. */
  readonly staple: Staple;
  /** The public origin. */
  url: string;
  /** The node's own address, as `127.0.0.1:PORT`. */
  listen = "127.0.0.1:0";
  /** The first administrator's invitation, as the latest start printed it. */
  invitationUrl: string | null = null;
  program!: Program;
  /** Lets a Node or Python child process resolve the relay's hosts, and trust its certificate. */
  readonly clientEnv: Record<string, string>;
  /** The first administrator, by `STAPLE_TOKEN`, which costs no password hash. */
  readonly owner: Account;
  readonly nobody = new Account(this);
  readonly #options: RelayOptions;
  readonly #isBehindProxy: boolean;

  static async start(options: RelayOptions = {}): Promise<Relay> {
    const relay = new Relay(options);
    await relay.#launch(options);
    return relay;
  }

  private constructor(options: RelayOptions) {
    this.#options = options;
    this.url = options.publicUrl ?? "http://localhost:0";
    this.#isBehindProxy = new URL(this.url).port !== "0";
    this.staple = options.staple ?? new Staple();
    this.owner = new Account(this, this.staple.token, "owner", "owner");
    this.clientEnv = {
      NODE_OPTIONS: `--import ${pathToFileURL(join(e2eFolder, "harness/localhost.ts"))}`,
      PYTHONPATH: join(e2eFolder, "harness/python"),
      PYTHONDONTWRITEBYTECODE: "1",
      ...options.certificate?.env,
    };
  }

  stop(signal?: NodeJS.Signals): Promise<Exit> {
    return this.program.stop(signal);
  }

  /** Kills the node, if it runs, and starts it again on the same port. */
  async restart(changes: Pick<RelayOptions, "flags" | "env"> = {}): Promise<void> {
    await this.stop("SIGKILL");
    await this.#launch({ ...this.#options, ...changes });
  }

  /** Invites a user, who joins with `PASSWORD`. This hashes a password, which is slow. */
  async addUser(name: string, { admin = false } = {}): Promise<Account> {
    const { url } = await this.owner.json<{ url: string }>("POST", "/invitations", { admin });
    const joining = { invitation: secretIn(url), name, password: PASSWORD };
    const { token } = await this.nobody.json<{ token: string }>("POST", "/auth/join", joining);
    const { user } = await this.as(token).json<{ user: { id: string } }>("GET", "/me");
    return new Account(this, token, name, user.id);
  }

  /** Whoever holds this token: a user's, a guest's, an app's or a wrong one. */
  as(token: string): Account {
    return new Account(this, token);
  }

  async #launch({ flags = [], env }: RelayOptions): Promise<void> {
    const where = ["--public-url", this.url];
    if (this.#isBehindProxy) where.push("--listen", this.listen);
    this.program = this.staple.start(["serve", "--json", ...where, ...flags], { env });
    const [firstLine] = await this.program.printed(/^.*\n/);
    const greeting: Greeting = JSON.parse(firstLine);
    this.url = new URL(greeting.api_url).origin;
    this.listen = greeting.listen;
    this.invitationUrl = greeting.invitation_url;
  }
}

/** The secret in the fragment of an invitation or a share link. */
export function secretIn(link: string): string {
  return new URL(link).hash.replace(/^#\w+=/, "");
}

const OUTSIDE_THE_API = /^\/(api|auth|oauth|\.well-known|bodhi|healthz|readyz|metrics)\b/;

/** Somebody who calls a relay. */
export class Account {
  readonly relay: Relay;
  readonly token: string;
  readonly name: string;
  readonly id: string;

  constructor(relay: Relay, token = "", name = "", id = "") {
    this.relay = relay;
    this.token = token;
    this.name = name;
    this.id = id;
  }

  /** Sends `body` as JSON. A path of the API may leave out `/api/v1`. */
  call(method: string, path: string, body?: unknown, init: RequestInit = {}): Promise<Response> {
    const headers = new Headers(init.headers);
    if (this.token) headers.set("authorization", `Bearer ${this.token}`);
    if (body !== undefined) headers.set("content-type", "application/json");
    const url = this.relay.url + (OUTSIDE_THE_API.test(path) ? path : `/api/v1${path}`);
    return fetch(url, { method, body: JSON.stringify(body), redirect: "manual", ...init, headers });
  }

  /** As `call`, which must succeed. */
  async json<T>(method: string, path: string, body?: unknown): Promise<T> {
    const response = await this.call(method, path, body);
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} drew ${response.status}: ${text}`);
    return JSON.parse(text || "null");
  }

  /** The status that a call draws. */
  async status(method: string, path: string, body?: unknown): Promise<number> {
    const response = await this.call(method, path, body);
    await response.body?.cancel();
    return response.status;
  }

  /** A new machine of this user's, with a data folder of its own. */
  developer(): Developer {
    return new Developer(this);
  }
}

const ON_THE_RELAY = ["sessions", "problems", "log", "show", "replay", "export", "keep", "tunnels"];

/** A `Staple` whose `up` opens a tunnel, and whose rows, replays and exports are the relay's. */
export class Developer extends Staple {
  readonly #relay: Relay;

  constructor({ relay, token }: Account) {
    const { SSL_CERT_FILE } = relay.clientEnv;
    super(token, {
      STAPLE_TOKEN: "a-local-token-that-no-relay-knows",
      STAPLE_RELAY_TOKEN: token,
      ...(SSL_CERT_FILE && { SSL_CERT_FILE }),
    });
    this.#relay = relay;
  }

  override run(args: string[], options?: RunOptions): Promise<Exit> {
    const relay = ON_THE_RELAY.includes(args[0]) ? ["--relay", this.#relay.url] : [];
    return super.run([...args, ...relay], options);
  }

  protected override whereToListen(): string[] {
    return ["--relay", this.#relay.url];
  }
}
