// Signs in to the guarded server from the command line, and looks for its secrets afterwards.

import { readFileSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Guarded } from "../../../servers/guarded/guarded.ts";
import {
  type Exit,
  e2eFolder,
  entriesUnder,
  exportOf,
  type Mcp,
  mcps,
  nodeBinary,
  type Staple,
} from "../../catalog/rig.ts";

/** The environment of a user whose browser goes wherever on loopback it is sent. */
export const withBrowser = {
  BROWSER: join(e2eFolder, "clients/browser.ts"),
  PATH: [dirname(nodeBinary), process.env.PATH].join(delimiter),
  // Dozens of short programs start, and most of their time would go in stripping types.
  NODE_COMPILE_CACHE: join(e2eFolder, "node_modules/.cache/compiled"),
};

export interface SignIn {
  state: "signed_out" | "waiting" | "signed_in" | "failed";
  issuer: string | null;
  scope: string | null;
  error: string | null;
}

export function login(staple: Staple, { url }: Guarded, ...flags: string[]): Promise<Exit> {
  return staple.run(["mcps", "login", url, ...flags], { env: withBrowser });
}

/** As `login`, but it must work. Gives the instance. */
export async function signIn(staple: Staple, server: Guarded, ...flags: string[]): Promise<Mcp> {
  const { code, stdout, stderr } = await login(staple, server, "--json", ...flags);
  if (code !== 0) throw new Error(`staple mcps login exited with ${code}: ${stderr}`);
  return JSON.parse(stdout);
}

export async function signInOf(staple: Staple): Promise<SignIn> {
  return (await mcps<{ sign_in: SignIn }>(staple, "list"))[0].sign_in;
}

/** The `grant_type` of each request for a token so far. */
export const grants = ({ issuer }: Guarded) => issuer.at("/token").map((r) => r.body?.grant_type);

/** The codes, verifiers, tokens and client secrets that are in these texts, an export or a file. */
export async function exposed(staple: Staple, server: Guarded, ...texts: string[]) {
  const verifiers = server.issuer.at("/token").flatMap(({ body }) => body?.code_verifier ?? []);
  const secrets = [...server.authority.secrets, ...verifiers];
  if (secrets.length === 0) throw new Error("There are no secrets to look for");
  // Events are compressed on disk, so only the export would show one that they hold.
  const exported = await exportOf(staple);
  const files = entriesUnder(staple.home).filter((entry) => statSync(entry).isFile());
  const all = [...texts, exported, ...files.map((file) => readFileSync(file, "latin1"))].join("\n");
  return secrets.filter((secret) => all.includes(secret));
}
