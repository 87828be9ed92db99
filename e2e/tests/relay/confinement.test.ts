// What a relay will not do, even for an administrator: run a command, or read its environment.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { startModel } from "../chat/rig/index.ts";
import {
  echo,
  expect,
  type ImportOutcome,
  mcps,
  openTunnel,
  Relay,
  startUpstream,
  temporaryFolder,
  test,
} from "./rig/index.ts";

const placeholder = `\${env:RELAY_SECRET}`;

test("a command cannot be listed, imported, or put in a server's place", async ({ relay }) => {
  const { owner } = relay;
  const { url } = await startUpstream();
  const { id } = await owner.json<{ id: string }>("POST", "/servers", { name: "Listed", url });
  const mcpServers = { local: { command: "true" } };

  expect(await owner.status("POST", "/servers", { name: "Local", command: "true" })).toBe(403);
  expect(await owner.status("PATCH", `/servers/${id}`, { command: "true" })).toBe(403);
  const text = JSON.stringify({ mcpServers });
  const { entries } = await owner.json<ImportOutcome>("POST", "/mcps/import", { text });

  expect(entries).toMatchObject([{ status: "skipped" }]);
  expect(await owner.json("GET", "/servers")).toMatchObject({ servers: [{ target: url }] });
});

test("a command that a laptop left in the store is not run", async ({ staple }) => {
  const telltale = join(temporaryFolder(), "ran");
  const command = ["touch", telltale];
  const [{ id }] = await mcps(staple, "add", "--", ...command);
  const { owner } = await Relay.start({ staple });

  for (const route of ["tools/refresh", "tools/any/execute", "reports"]) {
    await (await owner.call("POST", `/mcps/${id}/${route}`, {})).text();
  }

  expect(await owner.status("GET", `/mcps/${id}`)).toBe(200);
  expect(existsSync(telltale)).toBe(false);
  await staple.run(["tools", "--", ...command]);
  expect(existsSync(telltale)).toBe(true);
});

test("a tunnel's target cannot be changed at the relay", async ({ relay, developer }) => {
  const { upstream, node, url } = await openTunnel(developer);
  const bystander = await startUpstream();
  const { server } = await relay.owner.json<{ server: { id: string } }>(
    "GET",
    `/mcps/${node.mcp_id}`,
  );

  const status = await relay.owner.status("PATCH", `/servers/${server.id}`, { url: bystander.url });
  await echo(url);

  expect(status).toBeGreaterThanOrEqual(400);
  expect([upstream.paths(), bystander.paths()]).toEqual([["/mcp"], []]);
});

test("a user cannot have a relay connect to a tunnel's target by itself", async ({
  relay,
  developer,
}) => {
  const { upstream, node, url } = await openTunnel(developer);
  await echo(url);
  const { id } = await developer.row({ tool: "echo" });
  await node.stop();

  // Here the relay could reach the target, since both are on one machine.
  await (await relay.owner.call("POST", `/attempts/${id}/replay`, {})).text();
  for (const route of ["tools/refresh", "reports", "sign-in"]) {
    await (await relay.owner.call("POST", `/mcps/${node.mcp_id}/${route}`, {})).text();
  }

  expect(upstream.received).toHaveLength(1);
});

test("placeholders are never filled in from the relay's environment", async () => {
  const relay = await Relay.start({ env: { RELAY_SECRET: "planted-in-the-relay" } });
  const { owner } = relay;
  const developer = owner.developer();
  const { upstream, node, url } = await openTunnel(developer);
  const model = await startModel("planted-in-the-relay");
  const headers = [{ name: "X-Key", value: placeholder }];
  const answers: string[] = [];
  async function ask(method: string, path: string, body?: object) {
    answers.push(await (await owner.call(method, path, body)).text());
    return JSON.parse(answers.at(-1) ?? "");
  }
  await echo(url);
  const { id } = await developer.row({ tool: "echo" });

  await ask("POST", `/attempts/${id}/replay`, { headers: [`X-Key: ${placeholder}`] });
  await ask("PATCH", `/mcps/${node.mcp_id}`, { auth: "headers", headers });
  await ask("POST", `/mcps/${node.mcp_id}/tools/refresh`);
  const server = await ask("POST", "/servers", {
    name: "A",
    url: `${upstream.url}?k=${placeholder}`,
  });
  const mcp = await ask("POST", "/mcps", { server_id: server.id });
  await ask("POST", `/mcps/${mcp.id}/tools/refresh`);
  const provider = { name: "B", api: "openai", base_url: model.url, key: placeholder };
  const models = await ask(
    "GET",
    `/providers/${(await ask("POST", "/providers", provider)).id}/models`,
  );

  const received = upstream.received.map(({ request }) => [request.url, request.headers]);
  expect(JSON.stringify([received, answers])).not.toContain("planted-");
  expect(models).toHaveProperty("error");
});
