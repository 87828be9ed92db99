// Two users of one client have each called a server, and the MCP has a token of its own. Every
// feature that calls that server does so in one name, which is never somebody else's by chance.

import { Chat, Gate, startModel } from "../chat/rig/index.ts";
import { codingAgent, testFile } from "../loop/rig/index.ts";
import { rerun } from "../probe/rig/probing.ts";
import {
  App,
  apiOf,
  ask,
  bearing,
  change,
  connect,
  expect,
  goTo,
  holding,
  mcps,
  noteCodes,
  openEndpoint,
  type Place,
  Playground,
  places,
  post,
  Relay,
  type Row,
  serve,
  startBank,
  test,
  tokens,
  toolCall,
} from "./rig/index.ts";

const ownHeaders = { headers: [{ name: "Authorization", value: `Bearer ${tokens.own}` }] };

/** Ann is refused a payment. Bob, who is allowed one, calls last. */
async function recordTwoUsers({ developer }: Place) {
  const bank = await startBank();
  const node = await developer.up(bank.url);
  await change(node, node.mcp_id, ownHeaders);
  for (const token of [tokens.ann, tokens.bob]) {
    const client = await connect(node.mcp_url, { name: "cursor", headers: bearing(token) });
    await client.listTools();
    await client.callTool({ name: "pay" });
  }
  const refused = await developer.row({ tool: "pay", outcome: "failed" });
  const paid = await developer.row({ tool: "pay", outcome: "ok" });
  const { callers } = (await ask(node, "GET", `/mcps/${node.mcp_id}/callers`)).body;
  expect(callers).toHaveLength(2);
  return { bank, node, refused, paid, bob: callers[0].id, ann: callers[1].id };
}

test.for(places)("on %s, each feature calls in one name", async (name) => {
  const place = await goTo(name);
  const { developer, keeper, relay } = place;
  const { bank, node, refused, paid, ann, bob } = await recordTwoUsers(place);
  const playground = new Playground(developer, node, node.mcp_id);
  const replay = async (row: Row, body = {}) =>
    (await ask(node, "POST", `/attempts/${row.id}/replay`, body)).body;

  const [model, app] = [await startModel(), await App.register(node)];
  const chat = await Chat.at(node, model, "openai", node.mcp_id);
  const converse = async (callers = {}) => {
    model.script([{ call: "whoami" }], "Done.");
    await chat.must("POST", `${chat.path}/turns`, { ...chat.turnRequest("Who am I?"), callers });
    await (await chat.feed()).end();
  };
  const endpoint = await openEndpoint(node, node.mcp_id);
  const atEndpoint = bearing((await app.tokens(endpoint)).access_token);
  const atApi = holding((await app.tokens(apiOf(node), [node.mcp_id])).access_token, node);
  const execute = `/apps/mcps/${node.mcp_id}/tools/whoami/execute`;

  const features: [string, string, () => Promise<unknown>][] = [
    ["staple replay of Ann's call", "ann", () => developer.replay(refused.id)],
    ["staple replay of Bob's call", "bob", () => developer.replay(paid.id)],
    ["staple replay --as-me", "own", () => developer.replay(refused.id, "--as-me")],
    ["Try it again", "ann", () => replay(refused)],
    ["Try it again, on a replay", "ann", async () => replay(await replay(refused))],
    ["Try it again, as a picked agent", "bob", () => replay(refused, { caller: bob })],
    ["the Playground", "own", () => playground.execute("whoami")],
    ["the Playground, as Ann", "ann", () => playground.execute("whoami", {}, { caller: ann })],
    ["the Playground, afterwards", "own", () => playground.execute("whoami")],
    ["the chat", "own", () => converse()],
    ["the chat, as Bob", "bob", () => converse({ [node.mcp_id]: bob })],
    ["an app's endpoint", "own", () => post(endpoint, toolCall(1, "whoami"), atEndpoint)],
    ["an app that asks to be Ann", "own", () => ask(atApi, "POST", execute, { caller: ann })],
    ["the probe", "own", () => rerun(node, { gentle: true })],
  ];
  if (!relay) {
    const agent = await codingAgent(keeper);
    const file = testFile({ calls: [{ tool: "whoami" }] });
    features.push(
      ["staple mcp", "ann", () => agent.use("replay", { attempt: refused.id })],
      ["staple call", "own", () => developer.run(["call", "whoami", "--on", bank.url])],
      ["staple check", "own", () => developer.run(["check", file, "--on", bank.url])],
    );
  }
  for (const [feature, caller, use] of features) {
    // The probe also looks at what a stranger is told.
    const users = (await bank.callersDuring(use)).filter((user) => user !== "nobody");
    expect.soft(users, feature).toEqual([caller]);
  }
});

test.for(places)("on %s, a call that works for somebody else is not fixed", async (name) => {
  const place = await goTo(name);
  const { developer, relay } = place;
  const { bank, node: first } = await recordTwoUsers(place);
  let node = first;
  const recheck = async () => {
    const before = (await developer.rows()).length;
    await ask(node, "POST", `/mcps/${node.mcp_id}/recheck`, {});
    const isNew = (row: Row, index: number) => index >= before && row.tool === "pay";
    const rows = await developer.rowsWhen((rows) => rows.some(isNew));
    return developer.row({ id: rows.find(isNew)?.id });
  };

  expect(await recheck()).toMatchObject({ recheck: "still_failing", notes: [] });

  // Agents' credentials are in memory alone, and only Bob comes back.
  await node.stop();
  await relay?.restart();
  node = await developer.up(bank.url);
  await post(node.mcp_url, toolCall(1, "whoami"), bearing(tokens.bob));
  await developer.row({ tool: "whoami" });
  for (const _save of [1, 2]) {
    const row = await recheck();
    expect(row).toMatchObject({ outcome: "ok" });
    expect(row).not.toMatchObject({ recheck: "fixed" });
    expect(noteCodes(row)).toEqual(["other_caller"]);
    expect((await developer.show(row.id)).came_back?.body).toContain('"own"');
  }

  await post(node.mcp_url, toolCall(1, "ping"), bearing(tokens.ann));
  await developer.row({ tool: "ping" });
  expect(await recheck()).toMatchObject({ recheck: "still_failing", notes: [] });
});

test("a switch that is turned off during a chat turn holds from the next call", async ({
  staple,
}) => {
  const [bank, model] = [await startBank(), await startModel()];
  const [[{ id }], node] = [await mcps(staple, "add", bank.url), await serve(staple)];
  const chat = await Chat.at(node, model, "openai", id);
  const ran = () => bank.received.filter(({ body }) => body.includes("tools/call")).length;

  for (const restriction of [{ enabled: false }, { tools_excluded: ["pay"] }]) {
    const gate = new Gate();
    const payments = Array(9).fill({ call: "pay" });
    model.script([{ call: "pay" }], [gate, ...payments], "Done.");
    const before = ran();
    const feed = await chat.begin("Pay them all");
    await gate.reached;
    await change(node, id, restriction);
    gate.open();
    await feed.end();
    expect(ran() - before).toBe(1);
    await change(node, id, { enabled: true, tools_excluded: [] });
  }

  model.script([{ call: "pay" }], "Done.");
  const before = ran();
  const feed = await chat.begin("Pay", { settings: { approval: "always" } });
  const waiting = await feed.call("awaiting_approval");
  await staple.run(["mcps", "set", (await mcps(staple, "list"))[0].slug, "--disable"]);
  await chat.must("POST", `${chat.path}/tool-calls/${waiting.id}/approval`, { approved: true });
  await feed.end();
  expect(ran()).toBe(before);
});

test("a server that moves to another origin gets nobody's headers", async () => {
  const relay = await Relay.start();
  const [home, elsewhere, ann] = [await startBank(), await startBank(), await relay.addUser("ann")];
  const server = await relay.owner.json<{ id: string }>("POST", "/servers", { url: home.url });
  const { id } = await ann.json<{ id: string }>("POST", "/mcps", {
    server_id: server.id,
    ...ownHeaders,
  });
  const moveTo = async (url: string) => {
    await relay.owner.json("PATCH", `/servers/${server.id}`, { url });
    await ann.json("POST", `/mcps/${id}/tools/whoami/execute`, { params: {} });
  };

  expect(await home.callersDuring(() => moveTo(`${home.origin}/v2/mcp`))).toEqual(["own"]);
  expect(await elsewhere.callersDuring(() => moveTo(elsewhere.url))).toEqual(["nobody"]);
});

test("a relay on a laptop's data folder offers none of the laptop's servers", async ({
  staple,
}) => {
  const bank = await startBank();
  const [{ server }] = await mcps(staple, "add", `${bank.url}?api_key=${tokens.own}`);
  const relay = await Relay.start({ staple });
  const ann = await relay.addUser("ann");

  expect(await ann.json("GET", "/servers")).toEqual({ servers: [] });
  expect(await ann.status("POST", "/mcps", { server_id: server.id })).toBe(404);
  expect(await relay.owner.json("GET", "/servers")).toMatchObject({ servers: [{ private: true }] });
});
