// Reaching the upstream, over TLS too, and what the agent and the user are told when that fails.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  byHand,
  expect,
  noteCodes,
  obliging,
  post,
  run,
  startUpstream,
  temporaryFolder,
  test,
  toolCall,
  toolResult,
  wordsOf,
} from "../rig/index.ts";

const call = toolCall(1, "echo");

/** An https server whose certificate is signed by an authority made for this one test. */
async function startSecureUpstream(subjectAltName: string) {
  const cwd = temporaryFolder();
  const issue = async (name: string, flags: string) => {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`;
    const line = `openssl req -x509 -days 2 -subj /CN=${name} ${key} -out ${name}.pem ${flags}`;
    const { code, stderr } = await run(line.trim().split(" "), { cwd });
    if (code !== 0) throw new Error(stderr);
  };
  await issue("authority", "");
  await issue(
    "server",
    "-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE " +
      `-addext subjectAltName=${subjectAltName}`,
  );
  const [key, cert] = ["server.key", "server.pem"].map((name) => readFileSync(join(cwd, name)));
  const upstream = await startUpstream(obliging, { key, cert });
  return { upstream, trusting: { env: { SSL_CERT_FILE: join(cwd, "authority.pem") } } };
}

// Elsewhere the system's own verifier decides, and it does not read SSL_CERT_FILE.
test.runIf(process.platform === "linux")("an https server is reached", async ({ staple }) => {
  const { upstream, trusting } = await startSecureUpstream("IP:127.0.0.1");
  const node = await staple.up(upstream.url, [], trusting);

  expect(await post(node.mcp_url, call)).toMatchObject({ status: 200, text: toolResult(1) });
  expect(await staple.row({ tool: "echo" })).toMatchObject({ outcome: "ok" });
});

test.for([
  { flaw: "from an unknown authority", name: "IP:127.0.0.1", trusted: false },
  { flaw: "for another name", name: "DNS:other.example", trusted: true },
])("a server with a certificate $flaw is sent nothing", async ({ name, trusted }, { staple }) => {
  const { upstream, trusting } = await startSecureUpstream(name);
  const node = await staple.up(upstream.url, [], trusted ? trusting : {});

  expect((await post(node.mcp_url, call)).status).toBe(502);
  expect(upstream.received).toEqual([]);
  expect(wordsOf(await staple.row({ tool: "echo", outcome: "failed" }))).toMatch(/certificate/);
});

test("a bare port is enough, and looking for the path leaves no row", async ({ staple }) => {
  const upstream = await startUpstream((exchange) => {
    if (exchange.request.url === "/api/mcp") obliging(exchange);
    else exchange.answer("Not found", 404, { "content-type": "text/html" });
  });

  const node = await staple.up(String(upstream.port));

  expect(new URL(node.mcp_url).pathname).toBe("/api/mcp");
  await node.stop();
  expect(await staple.rows()).toEqual([]);
});

test("a server that is down gives a 502, and a row that says so", async ({ staple }) => {
  const upstream = await startUpstream();
  const node = await staple.up(upstream.url);
  await post(node.mcp_url, toolCall(1, "earlier"));
  upstream.close();
  await post(node.mcp_url, toolCall(2, "meanwhile"));

  const reply = await post(node.mcp_url, call);

  expect(reply.status).toBe(502);
  expect(reply.message.error.message).toContain(upstream.host);
  const row = await staple.row({ tool: "echo" });
  expect(row).toMatchObject({
    outcome: "failed",
    outcome_text: "Your server could not be reached",
  });
  expect(noteCodes(row)).toEqual(["server_unreachable"]);
});

test.for([
  ["closes the connection", ""],
  ["answers with something other than HTTP", "SSH-2.0-server\r\n"],
])("a server that %s gives a 502, and is not called twice", async ([, lastWords], { staple }) => {
  const upstream = await startUpstream(byHand);
  const node = await staple.up(upstream.url);
  const warmUp = post(node.mcp_url, toolCall(0, "earlier"));
  (await upstream.next()).answer(toolResult(0));
  await warmUp;

  const reply = post(node.mcp_url, call);
  (await upstream.next()).request.socket.end(lastWords);

  expect((await reply).status).toBe(502);
  expect(await staple.row({ tool: "echo" })).toMatchObject({ outcome: "failed" });
  expect(upstream.received).toHaveLength(2);
});
