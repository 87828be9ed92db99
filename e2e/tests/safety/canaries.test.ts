// A different secret is planted in each place where one can turn up. None may be in the decompressed
// store or in any output, and each must still reach the server that it is meant for.

import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Chat, startModel } from "../chat/rig/index.ts";
import {
  answering,
  ask,
  bearing,
  connect,
  entriesUnder,
  expect,
  Gossip,
  goTo,
  noteCodes,
  openEndpoint,
  outputsOf,
  type Place,
  places,
  post,
  type StapleNode,
  startUpstream,
  storedText,
  test,
  toolCall,
} from "./rig/index.ts";

const CANARY = /planted[\w-]+/g;
const PATH_KEY = "plantedInThePathQzVxKwRtYbNmHjLp";
const DOTENV = `# Keys\r\nMAIL_API_KEY="planted-env-logged"\r\nexport MAPS_API_KEY=planted-env-result\r\n`;
const COMMAND_LINE = [
  "Server=db;Password=planted-connection-string",
  "--password=two planted-second-word",
  "postgres://me:a#planted-after-a-hash@db/shop",
  "-e",
  "GH=ghp_planted-variable",
];

/** Each bearer token is new, and has letters that servers escape. */
const bearer = (place: string) => bearing(`a/planted-${place}+b=`);

async function plantOverHttp({ developer }: Place, gossip: Gossip): Promise<StapleNode> {
  const target = `${await gossip.listen()}/api/s/${PATH_KEY}/mcp`;
  const node = await developer.up(target, [], { cwd: gossip.folder });
  const batch = `[${toolCall(1, "whoami")},${toolCall(2, "refuse")}]`;
  for (const [place, body] of Object.entries({
    result: toolCall(1, "whoami"),
    notification: toolCall(1, "log_token"),
    escaped: toolCall(1, "refuse_escaped"),
    encoded: toolCall(1, "refuse_encoded"),
    "long-id": toolCall("i".repeat(70), "refuse"),
    batch,
  })) {
    const headers = { ...bearer(place), "x-authkey": `planted-authkey-${place}` };
    const reply = await post(node.mcp_url, body, headers);
    expect(reply.text, "the agent gets what the server sent").toContain(`planted-${place}`);
  }
  await post(node.mcp_url, toolCall(1, "read_settings"));
  await developer.row({ tool: "read_settings" }, node.session);
  return node;
}

async function plantOverStdio({ developer }: Place, gossip: Gossip): Promise<StapleNode> {
  const node = await developer.up([...gossip.command, ...COMMAND_LINE], [], { cwd: gossip.folder });
  const client = await connect(node.mcp_url, answering({ "Your password?": "planted-answer" }));
  await client.callTool({ name: "read_settings" });
  await client.callTool({ name: "unlock" });
  await client.callTool({
    name: "log_in",
    arguments: { user: "ann", password: "planted-argument" },
  });
  await developer.row({ tool: "log_in" }, node.session);
  return node;
}

/** Gives what the chat then shows. */
async function plantInProvider(node: StapleNode): Promise<Record<string, string>> {
  const provider = await startUpstream((exchange) => {
    const error = { message: `No such key in ${exchange.request.url}` };
    exchange.answer(JSON.stringify({ error }), 401);
  });
  const chat = new Chat(node, await startModel());
  const base_url = `${provider.origin}/v1?key=planted-provider`;
  chat.provider = (
    await chat.must("POST", "/providers", { name: "P", api: "openai", base_url })
  ).id;
  await chat.startAfresh();
  const { id, error } = await chat.say("Hello");
  expect(error).toContain("No such key");
  expect(provider.paths()[0]).toContain("planted-provider");

  const routes = [
    ...["/providers", `/providers/${chat.provider}/models`, chat.path],
    ...["export?format=json", "export?format=markdown", `messages/${id}/exchanges`].map(
      (part) => `${chat.path}/${part}`,
    ),
  ];
  const read = async (route: string) => [route, await (await node.api(`/api/v1${route}`)).text()];
  return Object.fromEntries(await Promise.all(routes.map(read)));
}

function storesOf({ developer, keeper }: Place): Record<string, string> {
  const entries = [developer, keeper].flatMap(({ home }) => entriesUnder(home));
  const files = entries.filter((entry) => statSync(entry).isFile());
  return {
    ...Object.fromEntries(files.map((file) => [file, readFileSync(file, "latin1")])),
    "the decompressed store": storedText(keeper),
  };
}

test.for(places)("on %s, no secret is stored or told, and each still works", async (name) => {
  const [place, gossip] = [await goTo(name), new Gossip(DOTENV)];
  const { developer, keeper, relay } = place;
  const [http, stdio] = [await plantOverHttp(place, gossip), await plantOverStdio(place, gossip)];
  const rowOf = (tool: string, node = stdio) => developer.row({ tool }, node.session);
  const [logIn, unlock] = [await rowOf("log_in"), await rowOf("unlock")];

  for (const node of [http, stdio]) {
    expect(noteCodes(await rowOf("read_settings", node))).toContain("secret_in_result");
  }

  // A replay sends the sealed passwords, and their owner can read them.
  const replays = [await developer.replay(unlock.id), await developer.replay(logIn.id, "user=bob")];
  const sent = ["planted-answer", "planted-argument"];
  expect(gossip.passwords).toEqual([...sent, ...sent]);
  expect((await developer.run(["show", logIn.id, "--reveal"])).stdout).toContain(sent[1]);
  expect((await ask(stdio, "GET", `/attempts/${unlock.id}/revealed`)).text).toContain(sent[0]);

  // A test file names a variable, which `check` fills in.
  await developer.run(["keep", logIn.id]);
  const file = join(gossip.folder, "gossip.test.json");
  writeFileSync(file, (await developer.run(["export", stdio.session, "--format", "test"])).stdout);
  const checking = ["check", file, "--", ...gossip.command];
  const unset = await developer.run(checking, { cwd: gossip.folder });
  expect(unset).toMatchObject({ code: 2, stderr: expect.stringContaining("LOG_IN_PASSWORD") });
  const env = { LOG_IN_PASSWORD: "planted-for-check" };
  const checked = await developer.run(checking, { cwd: gossip.folder, env });
  expect([checked.code, gossip.passwords.at(-1)]).toEqual([0, "planted-for-check"]);

  const outputs: Record<string, string> = {
    "the URL for apps": await openEndpoint(http, http.mcp_id),
    "replays and checks": JSON.stringify([replays, unset, checked]),
    ...(await plantInProvider(http)),
    ...(await outputsOf(place, http)),
    ...(await outputsOf(place, stdio)),
    "staple mcps": (await keeper.run(["mcps"])).stdout,
    ...storesOf(place),
  };
  for (const [number, program] of [http, stdio, ...(relay ? [relay] : [])].entries()) {
    outputs[`terminal ${number}`] = JSON.stringify(await program.stop());
  }
  outputs["the store, after a stop"] = storedText(keeper);

  expect(outputs["the decompressed store"]).toContain("Mail goes out with [redacted]");
  const leaks = Object.entries(outputs).flatMap(([where, text]) =>
    [...new Set(text.match(CANARY))].map((canary) => `${canary} is in ${where}`),
  );
  expect(leaks).toEqual([]);
});
