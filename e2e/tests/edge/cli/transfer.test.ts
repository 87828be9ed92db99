// An export loses nothing, and an import takes all of one, however it was saved, or none of it.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  awkwardBodies,
  begin,
  byHand,
  digest,
  expect,
  exportOf,
  hello,
  initialize,
  notification,
  post,
  type Row,
  Staple,
  send,
  sse,
  startUpstream,
  temporaryFolder,
  test,
  toolCall,
  toolResult,
  waitFor,
} from "../rig/index.ts";

/** Records rows of many kinds over two runs, the second of which is killed, and exports them. */
async function variedExport(staple: Staple): Promise<string> {
  const upstream = await startUpstream(byHand);
  const session = { "mcp-session-id": "session-1" };
  const first = await staple.up(upstream.url);
  const exchange = async (body: string | Buffer, ...answers: string[]) => {
    const reply = post(first.mcp_url, body, { ...session, authorization: "Bearer a-secret" });
    (await upstream.next()).stream(session).end(answers.map(sse).join(""));
    await reply;
  };
  await exchange(initialize("claude-code"), hello);
  await exchange(
    toolCall(1, "é😀"),
    notification("notifications/message"),
    toolResult(1, "No", true),
  );
  await exchange(`[${toolCall(2, "a")},${toolCall(3, "b")}]`, toolResult(3), toolResult(9));
  for (const body of Object.values(awkwardBodies)) await exchange(body, toolResult(1));
  await send(first.mcp_url, { path: "/admin" });
  await first.stop();

  const second = await staple.up(upstream.url);
  begin(second.mcp_url, { body: toolCall(4, "interrupted"), headers: session });
  await staple.row({ tool: "interrupted", outcome: "pending" });
  await second.stop("SIGKILL");
  return exportOf(staple);
}

async function smallExport(staple: Staple): Promise<string> {
  const node = await staple.up((await startUpstream()).url);
  await post(node.mcp_url, toolCall(1, "first", { text: "é😀" }));
  await post(node.mcp_url, toolCall(2, "second"));
  await node.stop();
  return exportOf(staple);
}

function importInto(staple: Staple, contents: string | Buffer) {
  const file = join(temporaryFolder(), "recording.jsonl");
  writeFileSync(file, contents);
  return staple.run(["import", file]);
}

const eventLines = (exported: string) => exported.split("\n").slice(1);

/** Rows without what must differ between a session and its copy. */
const comparable = (rows: Row[]) =>
  rows.map((row) => ({ ...row, id: row.id.replace(/^\w+-/, ""), session: null }));

test("export, import and export again gives the same events and rows", async ({ staple }) => {
  const exported = await variedExport(staple);
  const elsewhere = new Staple();

  expect((await importInto(elsewhere, exported)).code).toBe(0);

  expect(JSON.parse(exported.split("\n")[0])).toMatchObject({ format: "staple", version: 1 });
  expect(eventLines(await exportOf(elsewhere))).toEqual(eventLines(exported));
  expect(comparable(await elsewhere.rows())).toEqual(comparable(await staple.rows()));
});

test("an import beside its original is a new session, and the default one", async ({ staple }) => {
  const exported = await smallExport(staple);

  await staple.run(["import", "-"], { input: exported });

  const [copy, original] = await staple.sessions();
  expect([copy, original]).toMatchObject([{ imported: true }, { imported: false }]);
  expect((await staple.rows())[0].id).toBe(`${copy.id}-1`);
});

test("`export -o` writes what standard output would get", async ({ staple }) => {
  const exported = await smallExport(staple);
  const file = join(temporaryFolder(), "recording.jsonl");

  expect(await staple.run(["export", "-o", file])).toMatchObject({ code: 0, stderr: "" });

  expect(eventLines(readFileSync(file, "utf8"))).toEqual(eventLines(exported));
});

test("a long export tells its progress, beside the export and not in it", async ({ staple }) => {
  const input = `${notification("note", { text: "a".repeat(1_000) })}\n`.repeat(2_000);
  expect((await staple.run(["stdio", "--", "cat"], { input })).stderr).toBe("");
  const exporter = staple.start(["export"]);

  // A slow reader makes any export long.
  exporter.child.stdout.pause();
  await waitFor("a word on the progress", () => {
    exporter.child.stdout.read(16_384);
    return /Exporting.*\d%/.test(exporter.stderr);
  });
  exporter.child.stdout.resume();

  expect(digest((await exporter.exited).stdout)).toBe(digest(await exportOf(staple)));
});

test("an import reads a file however it was saved", async ({ staple }) => {
  const exported = await smallExport(staple);
  const crlf = exported.replaceAll("\n", "\r\n");
  const savings = {
    "with a BOM": `\ufeff${exported}`,
    "with CRLF": crlf,
    "with blank lines": `\n${exported.replaceAll("\n", "\n \n\n")}`,
    "without its last newline": exported.trimEnd(),
    "by PowerShell's >": Buffer.from(`\ufeff${crlf}`, "utf16le"),
    "as big-endian UTF-16": Buffer.from(`\ufeff${exported}`, "utf16le").swap16(),
  };

  for (const [how, contents] of Object.entries(savings)) {
    expect(await importInto(staple, contents), how).toMatchObject({ code: 0, stderr: "" });
    expect(eventLines(await exportOf(staple)), how).toEqual(eventLines(exported));
  }
  expect(await staple.sessions()).toHaveLength(1 + Object.keys(savings).length);
});

test("a damaged file is refused in a sentence, and none of it is kept", async ({ staple }) => {
  const exported = await smallExport(staple);
  const lines = exported.trimEnd().split("\n");
  const damages: [string, string, RegExp][] = [
    ["cut inside a line", exported.slice(0, -40), /cut|truncated|line \d+/i],
    ["cut after a line", `${lines.slice(0, -1).join("\n")}\n`, /cut|truncated/i],
    ["a line missing", lines.toSpliced(2, 1).join("\n"), /line \d+|\d+ of the \d+/i],
    ["a line twice", lines.toSpliced(2, 0, lines[2]).join("\n"), /line \d+/i],
    ["a line garbled", lines.with(3, "{oops").join("\n"), /line 4/i],
    ["from a newer Staple", exported.replace('"version":1', '"version":999'), /newer/],
    ["not an export", '{"log":{"entries":[]}}\n', /not .*export/],
    ["empty", "", /empty/],
  ];
  const elsewhere = new Staple();

  for (const [damage, contents, complaint] of damages) {
    const exit = await importInto(elsewhere, contents);
    expect.soft(exit, damage).toMatchObject({ code: 2, stdout: "" });
    expect.soft(exit.stderr, damage).toMatch(/^staple: .+\n$/);
    expect.soft(exit.stderr.replace(/\S+\.jsonl/, ""), damage).toMatch(complaint);
  }
  expect(await elsewhere.sessions()).toEqual([]);
});

test("escape sequences in an imported file stay text", async ({ staple }) => {
  const hostile = (await smallExport(new Staple())).replace(/"name":"/, '"name":"\\u001b[2J');
  const broken = hostile.replace('"origin":"', '"origin":"\\u001b[2J');

  const exits = [
    await importInto(staple, hostile),
    await importInto(staple, broken),
    await staple.run(["sessions"]),
  ];

  for (const { stdout, stderr } of exits) expect(stdout + stderr).not.toContain("\x1b");
  expect(exits.map((exit) => exit.code)).toEqual([0, 2, 0]);
});

test("an import that is killed half way leaves no session", async ({ staple }) => {
  const [header, event] = (await smallExport(new Staple())).split("\n");
  const importer = staple.start(["import", "-"]);
  const bulky = { ...JSON.parse(event), body: "x".repeat(100_000) };
  const lines = Array.from({ length: 60 }, (_, n) => JSON.stringify({ ...bulky, seq: n + 1 }));
  const start = [JSON.stringify({ ...JSON.parse(header), events: 1_000 }), ...lines, ""].join("\n");
  // A pipe holds little, so once this is written, nearly all of it has been read.
  await new Promise((resolve) => importer.child.stdin.write(start, resolve));
  expect(await staple.sessions()).toEqual([]);

  expect((await importer.stop("SIGKILL")).signal).toBe("SIGKILL");

  expect(await staple.sessions()).toEqual([]);
});
