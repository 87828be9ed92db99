// An imported placeholder is stored as it is, and filled in by its client's rules at each connection.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { type Client, saveList, variable } from "./lists.ts";
import {
  ask,
  change,
  expect,
  importList,
  leaks,
  mcps,
  type Staple,
  serve,
  shell,
  startUpstream,
  temporaryFolder,
  test,
} from "./rig.ts";

const atImport = { A: "planted-at-import" };
const atConnection = { A: "now", UNSET: undefined };

/** What each client makes of a placeholder, with `A` set and `UNSET` not. */
const rules: [Client, root: string, Record<string, string>][] = [
  ["claude-desktop", "mcpServers", { [variable("A")]: variable("A"), $A: "$A" }],
  [
    "claude-code",
    "mcpServers",
    {
      [`<${variable("A")}>`]: "<now>",
      [variable("A:-else")]: "now",
      [variable("UNSET:-else")]: "else",
      $A: "$A",
    },
  ],
  [
    "cursor",
    "mcpServers",
    {
      [variable("env:A")]: "now",
      [`${variable("userHome")}${variable("/")}a`]: join(homedir(), "a"),
      [variable("workspaceFolder")]: "PROJECT",
      [variable("A")]: variable("A"),
    },
  ],
  ["vscode", "servers", { [variable("env:A")]: "now", [variable("workspaceFolder")]: "PROJECT" }],
  [
    "gemini",
    "mcpServers",
    { "$A/b": "now/b", [variable("A")]: "now", [variable("UNSET:-else")]: "else" },
  ],
  ["windsurf", "mcpServers", { [variable("env:A")]: "now", $A: "$A" }],
  [
    "zed",
    "context_servers",
    { [variable("env:A")]: variable("env:A"), [variable("A")]: variable("A") },
  ],
];

/** Imports a command that writes down its `$V` and its arguments, and has Staple start it. */
async function started(staple: Staple, client: Client, root: string, texts: string[]) {
  const script = `(printenv V; printf '%s\\n' "$@") > seen`;
  const [command, ...args] = shell(script, ...texts);
  const file = saveList(client, { [root]: { scribe: { command, args, env: { V: texts[0] } } } });
  await staple.run(["mcps", "import", file], { env: atImport });
  const exit = await staple.run(["tools", "scribe"], { env: atConnection });
  const [{ server }] = await mcps(staple, "list");
  const seen = join(String(server.folder), "seen");
  const lines = existsSync(seen) && readFileSync(seen, "utf8").trimEnd().split("\n");
  return { exit, lines, project: dirname(dirname(file)) };
}

async function call(staple: Staple, slug: string, env: Record<string, string | undefined>) {
  const { code, stdout, stderr } = await staple.run(
    ["call", "describe_branch", "--on", slug, "--json"],
    { env },
  );
  expect(code, stdout + stderr).toBe(0);
  return JSON.parse(stdout).result.content[0].text as string;
}

test.for(rules)("%s, in a command", async ([client, root, meanings], { staple }) => {
  const { lines, project } = await started(staple, client, root, Object.keys(meanings));

  const values = Object.values(meanings).map((value) => value.replace("PROJECT", project));
  expect(lines).toEqual([values[0], ...values]);
  expect(leaks(staple)).toEqual([]);
});

test("in a URL and in headers, Codex's way too", async ({ staple, shop }) => {
  const { url } = await shop.listen("http", ["planted-token"]);
  const tickets = {
    type: "http",
    url: `${variable("BASE")}?region=${variable("REGION:-eu")}`,
    headers: { Authorization: `Bearer ${variable("TOKEN")}` },
  };
  const codex = `[mcp_servers.codex]
url = "${url}"
bearer_token_env_var = "TOKEN"
http_headers = { X-Literal = "${variable("TOKEN")}" }
env_http_headers = { X-Base = "BASE" }`;
  await importList(staple, saveList("claude-code", { mcpServers: { tickets } }));
  await importList(staple, saveList("codex", codex));

  for (const slug of ["tickets", "codex"]) {
    await call(staple, slug, { BASE: url, TOKEN: "planted-token" });
  }

  expect(shop.received("tools/call")).toMatchObject([
    { url: "/mcp?region=eu" },
    { headers: { "x-literal": variable("TOKEN"), "x-base": url } },
  ]);
  expect(leaks(staple, (await staple.run(["export"])).stdout)).toEqual([]);
});

test("VS Code's inputs are asked for, and then sealed", async ({ staple, shop }) => {
  const { url } = await shop.listen("http", ["planted-answer"]);
  const file = saveList("vscode", {
    inputs: [{ type: "promptString", id: "token", description: "Your token", password: true }],
    servers: { shop: { url, headers: { Authorization: `Bearer ${variable("input:token")}` } } },
  });
  const unanswered = await staple.run(["mcps", "import", file, "--json"]);
  expect(unanswered.code, "every entry was skipped").toBe(1);
  expect(JSON.parse(unanswered.stdout)).toMatchObject({
    entries: [{ status: "skipped", reason: expect.stringContaining("token") }],
    inputs: [{ id: "token", description: "Your token", password: true }],
  });

  const outcome = await importList(staple, file, "--input", "token=planted-answer");

  expect(await call(staple, "shop", {})).toContain("Branch");
  expect(leaks(staple, JSON.stringify([outcome, await mcps(staple, "list")]))).toEqual([]);
});

test("an input is a secret in a command's arguments and a URL's path too", async ({ staple }) => {
  const token = variable("input:token");
  const file = saveList("vscode", {
    inputs: [{ type: "promptString", id: "token", password: true }],
    servers: { a: { command: "a", args: [token] }, b: { url: `https://b.example/${token}/mcp` } },
  });

  const outcome = await importList(staple, file, "--input", "token=planted-answer");

  const listed = await mcps(staple, "list");
  expect(listed).toHaveLength(2);
  expect(leaks(staple, JSON.stringify([outcome, listed]))).toEqual([]);
});

test("a variable that is not set is named, and nothing is started", async ({ staple }) => {
  const { exit, lines } = await started(staple, "claude-code", "mcpServers", [variable("UNSET")]);

  expect(exit).toMatchObject({ code: 2, stderr: expect.stringContaining("UNSET") });
  expect(lines).toBe(false);
});

test("no placeholder reaches Staple's own token", async ({ staple }) => {
  const texts = [variable("STAPLE_TOKEN:-withheld")];

  const { lines } = await started(staple, "claude-code", "mcpServers", texts);

  expect(lines).toEqual(["withheld", "withheld"]);
});

test.for(["planted-answer", "planted-with space"])(
  "%s stays concealed in use",
  async (answer, { staple, shop }) => {
    const token = variable("input:token");
    const [[command, ...args], upstream] = [shop.command, await startUpstream()];
    const url = `${new URL(upstream.url).origin}/${token}/mcp`;
    const inputs = [{ type: "promptString", id: "token", password: true }];
    const servers = { a: { command, args: [...args, token] }, b: { url } };
    await importList(staple, saveList("vscode", { inputs, servers }), "--input", `token=${answer}`);
    const seen: string[] = [];

    for (const slug of ["a", "b"]) {
      seen.push((await staple.run(["probe", slug, "--json"])).stdout);
      seen.push((await staple.run(["export"])).stdout);
    }
    const [node, [a]] = [await serve(staple), await mcps(staple, "list")];
    seen.push((await ask(node, "GET", `/sessions/${a.session}/snippets`)).text);
    await change(node, a.server.id, { folder: temporaryFolder() }, "servers");
    seen.push(JSON.stringify(await mcps(staple, "list")));

    expect(seen.filter((text) => !text.includes("[redacted]"))).toEqual([]);
    expect(leaks(staple, ...seen)).toEqual([]);
  },
);
