// `staple mcps` and the catalog's routes: adding, finding again, changing and removing.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  ask,
  change,
  expect,
  mcps,
  post,
  serve,
  shell,
  startUpstream,
  temporaryFolder,
  test,
  toolCall,
} from "./rig.ts";

const address = "http://127.0.0.1:9/mcp";

test("the same target finds its instance again, and a second name makes another", async ({
  staple,
}) => {
  expect(await mcps(staple, "list")).toEqual([]);

  const [first] = await mcps(staple, "add", address, "--name", "Corner Shop");
  const [again] = await mcps(staple, "add", address);
  const [second] = await mcps(staple, "add", address, "--name", "Staging");

  expect(first).toMatchObject({
    name: "Corner Shop",
    slug: "corner-shop",
    enabled: true,
    auth: "none",
    tools_filter: null,
    server: { kind: "url", target: address, enabled: true },
  });
  expect(again.id).toBe(first.id);
  expect(second).toMatchObject({ slug: "staging", server: { id: first.server.id, mcps: 2 } });
  expect((await mcps(staple, "list")).map(({ id }) => id).sort()).toEqual(
    [first.id, second.id].sort(),
  );
  expect((await staple.run(["mcps", "list"])).stdout).toMatch(/corner-shop.*127\.0\.0\.1:9/);
});

test("a command is added with its folder, and is not run", async ({ staple, shop }) => {
  const folder = temporaryFolder();

  const [mcp] = await mcps(staple, "add", "--cwd", folder, "--env", "A=1", "--", ...shop.command);

  expect(mcp).toMatchObject({ server: { kind: "command", folder }, variables: [{ name: "A" }] });
  expect(shop.received()).toEqual([]);
});

test("set changes what it is told to, and keeps the rest", async ({ staple }) => {
  await mcps(staple, "add", address, "--name", "shop", "--header", "X-Api-Key: abcdef123456");
  const set = async (...args: string[]) => (await mcps(staple, "set", ...args))[0];

  expect(await set("shop", "--tools", "a,b", "--disable")).toMatchObject({
    tools_filter: ["a", "b"],
    enabled: false,
  });
  const protocol = ["--revision", "2025-06-18", "--root", "file:///srv/shop"];
  expect(await set("shop", "--slug", "till", "--name", "The till", ...protocol)).toMatchObject({
    slug: "till",
    name: "The till",
    revision: "2025-06-18",
    roots: ["file:///srv/shop"],
    tools_filter: ["a", "b"],
    enabled: false,
    headers: [{ name: expect.stringMatching(/^x-api-key$/i) }],
  });
  expect(await set("till", "--no-tools", "--enable")).toMatchObject({
    tools_filter: [],
    enabled: true,
  });
  expect(await set("till", "--all-tools")).toMatchObject({ tools_filter: null });
});

test("wrong usage exits with 2, says why and changes nothing", async ({ staple }) => {
  await mcps(staple, "add", address, "--name", "shop");
  await mcps(staple, "add", address, "--name", "till");
  const before = await mcps(staple, "list");
  const cases: [args: string[], reason: string][] = [
    [["set", "nowhere", "--disable"], "nowhere"],
    [["remove", "nowhere"], "nowhere"],
    [["set", "shop", "--disable", "--slug", "till"], "has that slug"],
    [["set", "shop", "--slug", "shop.eu"], "shop-eu"],
    [["set", "shop", "--slug", "3000"], "3000"],
    [["set", "shop", "--slug", "localhost"], "localhost"],
    [["set", "shop", "--revision", "2020-01-01"], "2025-11-25"],
    [["set", "shop", "--enable", "--disable"], "--disable"],
    [["set", "shop", "--tools", "a", "--no-tools"], "--no-tools"],
    [["add", "ftp://127.0.0.1/mcp"], "ftp"],
  ];

  for (const [args, reason] of cases) {
    expect.soft(await staple.run(["mcps", ...args]), args.join(" ")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(reason),
    });
  }

  expect(await mcps(staple, "list")).toEqual(before);
});

test("what `up` fronts is listed at once, and its recording outlives it", async ({ staple }) => {
  const node = await staple.up((await startUpstream()).url, ["--name", "shop"]);
  const { mcp_id: id, mcp_url, session } = node;
  expect(await mcps(staple, "list")).toMatchObject([{ id, mcp_url, session, live: true }]);
  await post(mcp_url, toolCall(1, "echo"));
  await node.stop();
  expect(await mcps(staple, "list")).toMatchObject([{ id, mcp_url: null, live: false }]);

  await mcps(staple, "remove", "shop");

  expect(await mcps(staple, "list")).toEqual([]);
  expect(await staple.rows(session)).toMatchObject([{ tool: "echo" }]);
});

test("a server's instances follow its new target, and go with it", async ({ staple }) => {
  const node = await serve(staple);
  const { body: server } = await ask(node, "POST", "/servers", {
    command: `node 'my server.js' --greeting "a b"`,
    description: "Orders",
  });
  const { body: mcp } = await ask(node, "POST", "/mcps", { server_id: server.id });
  expect(server).toMatchObject({ kind: "command", description: "Orders", enabled: true });
  const misspelt = await ask(node, "POST", "/mcps", { server_id: server.id, tool_filter: [] });
  expect(misspelt).toMatchObject({ status: 400, text: expect.stringContaining("tool_filter") });

  await change(node, server.id, { url: address }, "servers");
  expect((await ask(node, "GET", `/mcps/${mcp.slug}`)).body.server).toMatchObject({
    kind: "url",
    target: address,
    folder: null,
    description: "Orders",
  });

  expect((await ask(node, "DELETE", `/servers/${server.id}`)).status).toBe(204);
  expect((await ask(node, "GET", `/mcps/${mcp.id}`)).status).toBe(404);
  expect((await ask(node, "GET", "/servers")).body).toEqual({ servers: [] });
});

test("set keeps apart variables that differ only in case", async ({ staple }) => {
  const folder = temporaryFolder();
  const flags = ["--name", "s", "--cwd", folder, "--env", "NAME=upper", "--env", "name=lower"];
  await mcps(staple, "add", ...flags, "--", ...shell("printenv NAME name > seen"));

  await mcps(staple, "set", "s", "--env", "OTHER=1");

  await staple.run(["tools", "s"]);
  expect(readFileSync(join(folder, "seen"), "utf8")).toBe("upper\nlower\n");
});
