// HTTP/1.1's rarer moves, made on bare sockets at both ends, pass through the edge.

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { expect, type Staple, test, toolCall, toolResult, waitFor } from "../rig/index.ts";

class Wire {
  heard = "";
  closed = false;
  readonly socket: Socket;

  constructor(socket: Socket) {
    this.socket = socket;
    socket.setEncoding("latin1").on("data", (chunk) => {
      this.heard += chunk;
    });
    // A reset is one of the ways to close.
    socket
      .on("error", () => {})
      .on("close", () => {
        this.closed = true;
      });
    onTestFinished(() => void socket.destroy());
  }

  say(text: string): void {
    this.socket.write(text, "latin1");
  }

  async hears(part: string): Promise<void> {
    await waitFor(
      () => `${part} in:\n${this.heard}`,
      () => this.heard.includes(part),
    );
  }
}

/** Sends a POST's head to Staple. `reached` gives the server's wire once the head is there. */
async function sendHead(staple: Staple, headers: string[]) {
  const accepted: Wire[] = [];
  const listener = createServer((socket) => accepted.push(new Wire(socket)));
  onTestFinished(() => void listener.close());
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const node = await staple.up(`127.0.0.1:${(listener.address() as AddressInfo).port}/mcp`);
  const { host, hostname, port } = new URL(node.mcp_url);
  const agent = new Wire(connect(Number(port), hostname));
  agent.say(head("POST /mcp HTTP/1.1", `Host: ${host}`, ...headers));
  const reached = () =>
    waitFor("the head to reach the server", () =>
      accepted.find(({ heard }) => heard.includes("\r\n\r\n")),
    );
  return { agent, reached };
}

/** Sends the start of the body as well, and gives the wires on both sides of Staple. */
async function beginPost(staple: Staple, headers: string[], start: string) {
  const { agent, reached } = await sendHead(staple, headers);
  agent.say(start);
  return { agent, server: await reached() };
}

const head = (...lines: string[]) => `${lines.join("\r\n")}\r\n\r\n`;
const chunk = (text: string) => `${text.length.toString(16)}\r\n${text}\r\n`;
const lengthOf = (text: string) => `Content-Length: ${text.length}`;

const [CHUNKED, JSON_TYPE] = ["Transfer-Encoding: chunked", "Content-Type: application/json"];
const [call, result] = [toolCall(1, "echo"), toolResult(1)];
const [callStart, callRest] = [call.slice(0, 20), call.slice(20)];
const answer = head("HTTP/1.1 200 OK", JSON_TYPE, lengthOf(result)) + result;

test.for([
  { framing: "with a length", header: lengthOf(call), start: callStart, rest: callRest },
  {
    framing: "in chunks",
    header: CHUNKED,
    start: chunk(callStart),
    rest: chunk(callRest) + chunk(""),
  },
])("a request $framing goes on before it is whole", async ({ header, start, rest }, { staple }) => {
  const { agent, server } = await beginPost(staple, [header], start);

  await server.hears(callStart);
  agent.say(rest);
  await server.hears(callRest);
  server.say(answer);

  expect(await staple.row({ tool: "echo" })).toMatchObject({ outcome: "ok" });
});

test("a client that hangs up in mid-request is heard by the server", async ({ staple }) => {
  const { agent, server } = await beginPost(staple, [CHUNKED], chunk(callStart));
  await server.hears(callStart);

  agent.socket.destroy();

  await expect.poll(() => server.closed).toBe(true);
  expect(server.heard).not.toContain("\r\n0\r\n");
  const row = await staple.row({});
  expect(row.notes.map((note) => note.blame)).not.toContain("server");
});

test("a refusal that comes before the request is whole reaches the client", async ({ staple }) => {
  const { agent, server } = await beginPost(staple, ["Content-Length: 9999999"], callStart);

  server.say(head("HTTP/1.1 413 Too Much", "Content-Length: 0"));

  await agent.hears("HTTP/1.1 413 Too Much\r\n");
  agent.socket.destroy();
  expect(await staple.row({})).toMatchObject({ outcome: "failed", status: 413 });
});

test("a client that waits for 100 Continue gets it", async ({ staple }) => {
  const { agent, reached } = await sendHead(staple, ["Expect: 100-continue", lengthOf(call)]);

  await agent.hears("100 Continue");
  agent.say(call);
  const server = await reached();
  await server.hears(call);
  server.say(head("HTTP/1.1 100 Continue") + answer);

  await agent.hears(result);
  expect(await staple.row({ tool: "echo" })).toMatchObject({ outcome: "ok" });
});

test("an answer that ends by closing the connection is whole", async ({ staple }) => {
  const { agent, server } = await beginPost(staple, [lengthOf(call)], call);
  await server.hears(call);

  server.socket.end(head("HTTP/1.0 200 OK", JSON_TYPE) + result);

  await agent.hears(result);
  expect(await staple.row({ tool: "echo" })).toMatchObject({ outcome: "ok" });
});

test("repeated, long and numerous headers pass both ways", async ({ staple }) => {
  const headers = [
    ...["b", "a", "b"].map((value) => `x-repeated: ${value}`),
    `x-long: ${"a".repeat(30_000)}`,
    ...Array.from({ length: 80 }, (_, n) => `x-number-${n}: ${n}`),
  ];
  const { agent, server } = await beginPost(staple, [...headers, lengthOf(call)], call);

  server.say(head("HTTP/1.1 200 OK", ...headers, JSON_TYPE, lengthOf(result)) + result);

  await agent.hears(result);
  for (const { heard } of [server, agent]) {
    const passed = heard.split("\r\n").filter((line) => /^x-(?!forwarded)/.test(line));
    expect(passed.toSorted()).toEqual(headers.toSorted());
    expect(passed.filter((line) => line.startsWith("x-repeated"))).toEqual(headers.slice(0, 3));
  }
});
