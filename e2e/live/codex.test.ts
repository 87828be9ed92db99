// The real Codex client, which `scripts/live-codex` fetches, calls a tool through a relay.

import { writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import {
  Certificate,
  expect,
  Program,
  problems,
  relayBehindNginx,
  smallOrder,
  startUpstream,
  temporaryFolder,
  test,
} from "../tests/edge/rig/index.ts";

const configFor = (url: string, models: string) => `
openai_base_url = "${models}"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }
mcp_servers.shop.url = "${url}"
`;

/** Starts Codex as an editor would. No turn is begun, so it needs no login and no model. */
async function startCodex(url: string, env: Record<string, string>) {
  const home = temporaryFolder();
  const noModels = await startUpstream((exchange) => exchange.answer("{}", 404));
  writeFileSync(join(home, "config.toml"), configFor(url, noModels.origin));
  // Its resolver knows nothing of `*.localhost`, so it gets a hosts file that it alone sees.
  writeFileSync(join(home, "hosts"), `127.0.0.1 ${new URL(url).hostname}\n`);
  const script = "mount --bind hosts /etc/hosts && exec codex app-server";
  const codex = new Program(["unshare", "--mount", "sh", "-c", script], {
    cwd: home,
    env: { ...env, HOME: home, CODEX_HOME: home },
  });
  const say = (message: object) => codex.child.stdin.write(`${JSON.stringify(message)}\n`);
  async function ask(method: string, params: object) {
    say({ id: method, method, params });
    const [line] = await codex.printed(new RegExp(`.*"id":"${method}".*\n`));
    const { result, error } = JSON.parse(line);
    if (error) throw new Error(`${method} failed: ${error.message}\n${codex.stderr}`);
    return result;
  }
  await ask("initialize", { clientInfo: { name: "editor", version: "1.0.0" } });
  say({ method: "initialized" });
  return ask;
}

test("Codex calls a tool through nginx, a relay and a tunnel, and is named", async ({ shop }) => {
  expect(Object.keys(networkInterfaces()), "Codex must not reach the internet").toEqual(["lo"]);
  const relay = await relayBehindNginx({ certificate: new Certificate() });
  const developer = relay.owner.developer();
  const node = await developer.up(shop.command);
  const ask = await startCodex(node.mcp_url, relay.clientEnv);

  const { thread } = await ask("thread/start", { ephemeral: true });
  const { content } = await ask("mcpServer/tool/call", {
    threadId: thread.id,
    server: "shop",
    tool: "place_order",
    arguments: smallOrder,
  });

  expect(content).toMatchObject([{ text: "Ordered 1 × stapler for 900 cents" }]);
  await developer.row({ tool: "place_order", outcome: "ok" });
  console.log((await developer.run(["log"])).stdout);
  const rows = await developer.rows();
  expect(problems(rows)).toEqual([]);
  expect(new Set(rows.filter(({ method }) => method).map(({ client }) => client))).toEqual(
    new Set(["Codex"]),
  );
});
