// Clients that never read, or that are very many, cost bounded memory and hold up no other.

import { existsSync, readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import {
  BEYOND_THE_CAP,
  byHand,
  countBytes,
  expect,
  Flood,
  hello,
  initialize,
  lockStore,
  MIB,
  obliging,
  post,
  shell,
  sse,
  startUpstream,
  temporaryFolder,
  test,
  toolCall,
  toolResult,
  unreadResponse,
  waitFor,
  whenStalled,
} from "./rig/index.ts";

const env = { STAPLE_MAX_MESSAGE_MIB: "1" };

test("a client that does not read slows its server, and later gets every byte", async ({
  staple,
}) => {
  const upstream = await startUpstream((exchange) =>
    (exchange.body.includes("unread") ? byHand : obliging)(exchange),
  );
  const node = await staple.up(upstream.url, ["--quiet"], { env });
  const unread = unreadResponse(node.mcp_url, toolCall(1, "unread"));
  const stream = (await upstream.next()).stream();

  const flood = new Flood(stream, BEYOND_THE_CAP);

  const anotherCalls = async () =>
    expect((await post(node.mcp_url, toolCall(2, "echo"))).text).toBe(toolResult(2));
  expect(await whenStalled(() => flood.bytes, anotherCalls)).toBeLessThan(64 * MIB);
  const received = countBytes(await unread);
  await flood.stop();
  stream.end();
  expect(await received).toBe(flood.bytes);
});

test("a client that does not read `staple stdio` slows its server", async ({ staple }) => {
  const server = shell('echo $$ >&2; exec head -c "$1" /dev/zero', String(BEYOND_THE_CAP));
  const standIn = staple.start(["stdio", "--", ...server], { env });
  standIn.child.stdout.pause();
  const [pid] = await standIn.printed(/^\d+(?=\n)/, "stderr");
  const written = () => Number(readFileSync(`/proc/${pid}/io`, "utf8").match(/wchar: (\d+)/)?.[1]);

  expect(await whenStalled(written, () => {})).toBeLessThan(16 * MIB);

  standIn.child.stdout.destroy();
  await standIn.exited;
  expect(standIn.stderr).not.toContain("not recorded");
});

/** Logs 44 MiB, which is more than Staple and the sockets hold, before it answers a call. */
const CHATTY_SERVER = `
  log() {
    printf '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"'
    head -c ${MIB} /dev/zero | tr '\\0' a
    echo '"}}'
  }
  read -r line; echo "$1"; read -r line
  for each in $(seq 44); do log; done
  echo "$2"
  # This does not fit the pipe, so Staple has read the answer by the time that it is written.
  log; touch "$3"; cat >/dev/null`;

test("a client that does not read a command's answer is cut off, not waited for", async ({
  staple,
}) => {
  const answered = join(temporaryFolder(), "answered");
  const node = await staple.up(shell(CHATTY_SERVER, hello, toolResult(1), answered), ["--quiet"]);
  const { headers } = await post(node.mcp_url, initialize("dawdler"));
  const session = { "mcp-session-id": headers["mcp-session-id"] };
  // Storing all that is slow in a debug build, and is not what is tested.
  lockStore(staple);

  const unread = await unreadResponse(node.mcp_url, toolCall(1, "chatty"), session);
  await waitFor("the server to answer", () => existsSync(answered));

  expect((await text(unread)).includes(toolResult(1))).toBe(false);
  expect(await node.stop("SIGKILL")).toMatchObject({ signal: "SIGKILL" });
});

test("5,000 streams are open at once, and each is answered and recorded", async ({ staple }) => {
  const [streams, atOnce] = [5_000, 250];
  const upstream = await startUpstream((exchange) =>
    exchange.body.includes("held") ? exchange.stream() : obliging(exchange),
  );
  // More memory than usual, and a shell's limit on files, which Staple has to raise by itself.
  staple.limits = [`--data=${512 * MIB}`, "--nofile=1024:"];
  const node = await staple.up(upstream.url, ["--quiet"]);
  const open = () => unreadResponse(node.mcp_url, toolCall(1, "held"));
  const responses: IncomingMessage[] = [];

  while (responses.length < streams) {
    responses.push(...(await Promise.all(Array.from({ length: atOnce }, open))));
  }

  expect((await post(node.mcp_url, toolCall(2, "echo"))).text).toBe(toolResult(2));
  for (const { response } of upstream.received.slice(0, streams)) response.end(sse(toolResult(1)));
  const answers = await Promise.all(responses.map((response) => text(response)));
  expect(new Set(answers)).toEqual(new Set([sse(toolResult(1))]));
  expect(await node.stop()).toMatchObject({ code: 0, stderr: "" });
  expect(await staple.sessions()).toMatchObject([{ attempts: streams + 1, problems: 0 }]);
});
