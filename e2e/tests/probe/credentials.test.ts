// The probe's credentials reach the server, and no other origin, report, output or file.

import { readFileSync, statSync } from "node:fs";
import { answers, header, responses } from "../../servers/faulty/faults/hooks.ts";
import { tool } from "../../servers/faulty/faults/tools.ts";
import { RESOURCE_METADATA } from "../../servers/faulty/oauth.ts";
import { entriesUnder, shell } from "../edge/rig/index.ts";
import {
  codesOf,
  expect,
  type Faulty,
  faultyCommand,
  listenFaulty,
  probe,
  probing,
  rerun,
  type Staple,
  signedIn,
  type Target,
  TOKEN,
  test,
} from "./rig/index.ts";

/** Every credential here has this shape, and is named for where it was planted. */
const PLANTED = /planted-[\w-]+/g;

const flags = [...signedIn, "--header", "X-Api-Key: planted-api-key"];
const query = "?api_key=planted-query";

const plantedIn = (texts: string[]) => [...new Set(texts.join("\n").match(PLANTED))].sort();

const sentTo = ({ received }: Pick<Faulty, "received">) =>
  plantedIn(received.map((request) => JSON.stringify(request)));

function filesOf(staple: Staple): string[] {
  const files = entriesUnder(staple.home).filter((entry) => statSync(entry).isFile());
  return files.map((file) => file + readFileSync(file, "latin1"));
}

/** Probes in each form of output, and gives the codes found and the credentials to be had. */
async function probeForLeaks(staple: Staple, target: Target, flags: string[]) {
  const { findings, exit } = await probe(staple, target, flags);
  const exits = [exit];
  for (const args of [probing(target, flags), probing(target, [...flags, "--junit", "-"])]) {
    exits.push(await staple.run(args));
  }
  const printed = exits.flatMap(({ stdout, stderr }) => [stdout, stderr]);
  return { codes: codesOf(findings), leaks: plantedIn([...printed, ...filesOf(staple)]) };
}

test("headers and a query are kept nowhere, even when the server repeats them", async ({
  staple,
}) => {
  const echo = `${TOKEN} planted-api-key planted-query`;
  const server = await listenFaulty({
    oauth: true,
    fault: {
      ...answers(() => ({ result: undefined, error: { code: 1, message: echo } }), "ping"),
      ...responses((_, { url }) => url.pathname === "/mcp/" && { status: 404, body: echo }),
    },
  });

  const found = await probeForLeaks(staple, server.url + query, flags);

  expect(sentTo(server)).toEqual(["planted-api-key", TOKEN, "planted-query"]);
  expect(found).toEqual({ codes: ["ping_failed", "slash_refused"], leaks: [] });
});

test("a credential is hidden wherever the excerpt of a long error ends", async ({ staple }) => {
  const message = `${"a".repeat(100)} ${TOKEN}`;
  const fault = answers(() => ({ result: undefined, error: { code: 1, message } }), "ping");
  const { url } = await listenFaulty({ fault });

  expect(await probeForLeaks(staple, url, flags)).toEqual({ codes: ["ping_failed"], leaks: [] });
});

// The row itself keeps the list as it came, as it does every result.
test("a credential in a tool's name or schema stays out of the report", async ({ staple }) => {
  const inputSchema = { type: "object", properties: { [TOKEN]: true } };
  const { url } = await listenFaulty({ fault: tool({ name: TOKEN, inputSchema }) });

  const report = await probe(staple, url, flags);

  expect(codesOf(report.findings)).toEqual(["schema_boolean_property"]);
  expect(plantedIn([JSON.stringify(report)])).toEqual([]);
});

test.for([
  ["on stdout", 'echo "Using $API_KEY"; exec "$@"', "stdout_noise"],
  ["as it crashes", 'echo "Error: bad key $API_KEY" >&2; exit 1', "handshake_failed"],
])("a variable that a command prints %s is kept nowhere", async ([, script, code], { staple }) => {
  const command = shell(`: "\${API_KEY:?}"; ${script}`, ...faultyCommand({ eras: "modern" }));

  const { codes, leaks } = await probeForLeaks(staple, command, ["--env", "API_KEY=planted-env"]);

  expect(codes).toContain(code);
  expect(leaks).toEqual([]);
});

test("the headers of a re-run are kept nowhere", async ({ staple }) => {
  const error = { code: 1, message: `${TOKEN} may not ping` };
  const fault = answers(() => ({ result: undefined, error }), "ping");
  const node = await staple.up((await listenFaulty({ oauth: true, fault })).url);

  const report = await rerun(node, { headers: [`Authorization: Bearer ${TOKEN}`] });

  const { stdout, stderr } = await node.stop();
  expect(codesOf(report.findings)).toEqual(["ping_failed"]);
  expect(plantedIn([JSON.stringify(report), stdout, stderr, ...filesOf(staple)])).toEqual([]);
});

test.for(["probe", "up"])(
  "the authorization server is sent none under `%s`",
  async (how, { staple }) => {
    const server = await listenFaulty({ oauth: true });
    const target = server.url + query;

    const report = await (how === "up"
      ? rerun(await staple.up(target, flags))
      : probe(staple, target, flags));

    expect(report).toMatchObject({ server: { tools: 3 }, findings: [] });
    expect(server.issuer?.received).not.toEqual([]);
    expect(sentTo({ received: server.issuer?.received ?? [] })).toEqual([]);
  },
);

test("nor is another origin that the challenge points at", async ({ staple }) => {
  const elsewhere = await listenFaulty({ oauth: true });
  const pointer = `Bearer resource_metadata="${elsewhere.origin}${RESOURCE_METADATA}/mcp"`;
  const fault = header("www-authenticate", () => pointer);
  const server = await listenFaulty({ oauth: true, fault });

  const report = await probe(staple, server.url + query, flags);

  expect(codesOf(report.findings)).toContain("resource_mismatch");
  expect(sentTo(elsewhere)).toEqual([]);
});

test("a redirect to another origin is reported, and not followed", async ({ staple }) => {
  const elsewhere = await listenFaulty();
  const redirect = { status: 307, headers: { location: elsewhere.url + query } };
  const server = await listenFaulty({ fault: { http: () => redirect } });

  const found = await probeForLeaks(staple, server.url + query, flags);

  expect(found).toEqual({ codes: ["redirected"], leaks: [] });
  expect(elsewhere.received).toEqual([]);
});
