// What PostgreSQL's text and indexes refuse, such as NUL or a huge key, it takes as SQLite does.

import { randomBytes } from "node:crypto";
import {
  awkwardBodies,
  clusterEnv,
  eventsOf,
  expect,
  hello,
  initialize,
  messagesGoing,
  nothingPending,
  obliging,
  post,
  Relay,
  request,
  result,
  rowsOf,
  rpcError,
  startUpstream,
  test,
  toolCall,
} from "./rig/index.ts";

/** Random, since an index entry has to fit in 2,700 bytes only after compression. */
const huge = randomBytes(4_500).toString("base64url");
const names = ["nul\0inside", "\0", "50%_\\'\"", "é😀", "Zebra", "_apple", huge];

/** A server that hands a name back: as its MCP session, as a listed tool and in each error. */
function startMirror() {
  return startUpstream((exchange) => {
    const body = exchange.body.toString();
    const id = Number(body.match(/"id":(\d+)/)?.[1]);
    const tools = names.map((name) => ({ name, inputSchema: { type: "object" } }));
    if (body.includes('"initialize"')) {
      exchange.answer(hello, 200, { "mcp-session-id": `${huge}\xe9${exchange.body.length}` });
    } else if (body.includes('"tools/list"')) exchange.answer(result(id, { tools }));
    else if (id >= 100) exchange.answer(rpcError(id, -32000, names[id - 100]));
    else obliging(exchange);
  });
}

async function observe(relay: Relay, target: string) {
  const { owner } = relay;
  const developer = owner.developer();
  const { mcp_url, mcp_id, session } = await developer.up(target, ["--quiet", "--name", "mirror"]);
  let sent = 0;
  const say = (body: string | Buffer, headers = {}) => {
    sent++;
    return post(mcp_url, body, headers);
  };
  for (const [index, name] of names.entries()) {
    const { headers } = await say(initialize(name));
    const inSession = { "mcp-session-id": headers["mcp-session-id"] };
    await say(request(1, "tools/list"), inSession);
    await say(toolCall(100 + index, name, { [name]: name }), inSession);
    await say(request(2, name), inSession);
  }
  for (const body of [...Object.values(awkwardBodies), Buffer.from([0, 0xff, 0])]) await say(body);
  await say(toolCall(3, "last"));
  await developer.row({ tool: "last" });
  await expect.poll(() => rowsOf(owner, session)).toSatisfy(nothingPending);

  const read = async (query = "") =>
    (await rowsOf(owner, session, query)).map(({ text, tool, client, method, outcome, notes }) => [
      ...[text, tool, client, method, outcome],
      notes.map((note) => note.code),
    ]);
  const found = [];
  const statuses = [];
  for (const name of names) {
    const value = encodeURIComponent(name.slice(0, 200));
    for (const key of ["tool", "client", "method", "text"])
      found.push(await read(`${key}=${value}`));
    statuses.push(
      await owner.status("GET", `/sessions/${value}`),
      await owner.status("GET", `/mcps/${value}`),
      await owner.status("PATCH", `/sessions/${session}`, { name }),
      await owner.status("PATCH", `/mcps/${mcp_id}`, { name, tools_filter: [name] }),
      await owner.status("POST", `/mcps/${mcp_id}/saved-calls`, { name, tool: name, params: "{}" }),
      await owner.status("POST", "/servers", { name, url: target, description: name }),
      await owner.status("POST", "/tokens", { name }),
      await owner.status("POST", "/invitations", { note: name }),
      await owner.status("POST", "/oauth/register", { client_name: name, redirect_uris: [target] }),
    );
  }
  const bodies = messagesGoing("to_server", await eventsOf(developer, session));
  expect(bodies).toHaveLength(sent);
  const choices = await owner.json("GET", `/sessions/${session}/choices`);
  return { rows: await read(), found, statuses, bodies, choices };
}

test("awkward names are stored, found and refused alike on both databases", async ({
  postgres,
}) => {
  const { url } = await startMirror();
  const observeWith = async (flags: string[]) =>
    observe(await Relay.start({ flags, env: clusterEnv }), url);

  const [onSqlite, onPostgres] = await Promise.all([
    observeWith([]),
    observeWith(["--database", postgres.url]),
  ]);

  expect(onPostgres).toEqual(onSqlite);
  expect(onPostgres.statuses.filter((status) => status >= 500)).toEqual([]);
  // The first name, as a tool's.
  expect(onPostgres.found[0]).toHaveLength(1);
});
