// The client command for the official conformance suite. It plays a user, who types `staple`
// commands or calls its API. It speaks no MCP and no OAuth itself.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { stapleBinary } from "../harness/paths.ts";
import { callEvents } from "./call-events.ts";

interface Context {
  client_id?: string;
  client_secret?: string;
  toolCalls?: { name: string; arguments: object }[];
}

const url = process.argv[2];
const scenario = process.env.MCP_CONFORMANCE_SCENARIO ?? "";
const context: Context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const home = mkdtempSync(join(tmpdir(), "staple-conformance-"));
const token = "owner-token-for-the-suite";
const env = { ...process.env, STAPLE_HOME: home, STAPLE_TOKEN: token };

/** The driver ends with the exit code of its last command. */
function staple(...args: string[]): string {
  const { status, stdout } = spawnSync(stapleBinary, args, {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.exitCode = status ?? 1;
  return stdout.toString();
}

const tools = () => JSON.parse(staple("tools", url, "--json")) as { name: string }[];
const call = (tool: string, ...args: string[]) => staple("call", tool, ...args, "--on", url);
const add = (...flags: string[]) => staple("mcps", "add", url, "--json", ...flags);

function signInAndCall(...settings: string[]): void {
  if (settings.length > 0) add(...settings);
  call("test-tool", "--sign-in");
}

type Post = (path: string, body: object, accept?: string) => Promise<Response>;

/** For what only the Playground does: resources, prompts, and several calls at once. */
async function inPlayground(work: (post: Post) => Promise<void>): Promise<void> {
  const { id } = JSON.parse(add());
  const flags = ["serve", "--json", "--listen", "127.0.0.1:0"];
  const node = spawn(stapleBinary, flags, { env, stdio: ["ignore", "pipe", "inherit"] });
  try {
    const [line] = await once(createInterface(node.stdout), "line");
    await work((path, body, accept = "application/json") =>
      fetch(new URL(`/api/v1/mcps/${id}/${path}`, JSON.parse(line).api_url), {
        method: "POST",
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json", accept },
        body: JSON.stringify(body),
      }),
    );
  } finally {
    if (node.kill()) await once(node, "exit");
  }
}

async function useEverything(post: Post): Promise<void> {
  const ask = async (method: string, params = {}) =>
    (await (await post("requests", { method, params })).json()).result;
  await post("tools/my-hyphenated-tool/execute", {});
  await ask("resources/read", { uri: (await ask("resources/list")).resources[0].uri });
  await ask("prompts/get", { name: (await ask("prompts/list")).prompts[0].name });
}

/** Makes other calls while the first one's question is open. */
async function interleave(post: Post): Promise<void> {
  for (const tool of ["test_mrtr_echo_state", "test_mrtr_no_state"]) {
    const stream = await post(`tools/${tool}/execute`, {}, "text/event-stream");
    let id = "";
    for await (const event of callEvents(stream)) {
      if (event.type === "started") id = event.call;
      if (event.type !== "question") continue;
      await post("tools/test_mrtr_unrelated/execute", {});
      const result = { action: "accept", content: { confirmed: true } };
      await post(`calls/${id}/answers`, { question: event.question, result });
    }
  }
  await post("tools/test_mrtr_no_result_type/execute", {});
}

const PLANS: Record<string, () => unknown> = {
  initialize: tools,
  "request-metadata": () => {
    // This server answers on every path, so its bare origin need not find the same instance twice.
    const { slug } = JSON.parse(add());
    staple("mcps", "set", slug, "--root", home);
    staple("tools", slug);
  },
  tools_call: () => call("add_numbers", "a=5", "b=3"),
  "elicitation-sep1034-client-defaults": () => call("test_client_elicitation_defaults", "--accept"),
  "sse-retry": () => call("test_reconnection"),
  "sep-2322-client-request-state": () => inPlayground(interleave),
  "http-standard-headers": () => inPlayground(useEverything),
  "http-custom-headers": () =>
    context.toolCalls?.map((one) =>
      call(one.name, "--no-check", "--args", JSON.stringify(one.arguments)),
    ),
  "http-invalid-tool-headers": () =>
    tools().map(({ name }) => call(name, "--no-check", "region=west")),
  // Checking the arguments is what would fetch the `$ref`.
  "json-schema-ref-no-deref": () => call("lookup_user", "id=someone", "profile:={}"),
  // The suite only compares this URL. Nobody fetches it.
  "auth/basic-cimd": () =>
    signInAndCall("--client-metadata-url", "https://conformance-test.local/client-metadata.json"),
  "auth/pre-registration": () =>
    signInAndCall(`--client-id=${context.client_id}`, `--client-secret=${context.client_secret}`),
};

/** Grants that need no user. They are not scored, and Staple has none of them. */
const EXTENSIONS = /^auth\/(client-credentials|enterprise|dpop|wif)/;

try {
  if (scenario in PLANS) await PLANS[scenario]();
  else if (scenario.startsWith("auth/") && !EXTENSIONS.test(scenario)) signInAndCall();
} finally {
  rmSync(home, { recursive: true, force: true });
}
