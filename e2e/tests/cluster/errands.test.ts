// What takes several requests can have each of them served by another node.

import { createHash } from "node:crypto";
import { callEvents } from "../../clients/call-events.ts";
import { startGuarded } from "../../servers/guarded/guarded.ts";
import { Feed } from "../chat/rig/feed.ts";
import { startModel, startWeather } from "../chat/rig/index.ts";
import { type Execution, said } from "../client/rig/index.ts";
import {
  type AtNode,
  Cluster,
  callTool,
  expect,
  rowsOf,
  startUpstream,
  test,
  waitFor,
} from "./rig/index.ts";

test("a Playground call's questions are answered at other nodes", async ({ cluster, shop }) => {
  const { url } = await shop.listen();
  const tunnelled = (await cluster.owner.developer().up(url)).mcp_id;
  const [holder, caller, bystander] = await cluster.holderFirst();

  for (const mcp of [tunnelled, await cluster.addInstance("listed", url)]) {
    const streaming = { headers: { accept: "text/event-stream" } };
    const started = await caller.call("POST", `/mcps/${mcp}/tools/refund/execute`, {}, streaming);
    const answers = new Map([
      [bystander, "stapler"],
      [holder, "it jams"],
    ]).entries();
    let [call, outcome] = ["", ""];
    for await (const event of callEvents(started)) {
      if (event.type === "started") call = event.call;
      if (event.type === "done") outcome = said(JSON.parse(event.execution));
      if (event.type !== "question") continue;
      const [node, answer] = answers.next().value ?? expect.fail("It asked a third question");
      const result = { action: "accept", content: { answer } };
      await node.json("POST", `/mcps/${mcp}/calls/${call}/answers`, { ...event, result });
    }

    expect(outcome).toBe("Refunded stapler because it jams");
  }
});

test("a chat's turn is begun, followed, approved and stopped at any node", async ({ cluster }) => {
  const [model, weather] = [await startModel(), await startWeather()];
  const { mcp_id } = await cluster.owner.developer().up(weather.url);
  const [holder, runner, watcher] = await cluster.holderFirst();
  const scripted = { name: "Scripted", api: "openai", base_url: model.url, key: model.key };
  const provider = await holder.json<{ id: string }>("POST", "/providers", scripted);
  await watcher.json("POST", `/mcps/${mcp_id}/tools/refresh`);
  const path = `/conversations/${(await holder.json<{ id: string }>("POST", "/conversations")).id}`;
  const turn = {
    text: "Make it rain",
    tools: { [mcp_id]: ["seed_clouds"] },
    settings: { provider: provider.id, model: "scripted-small" },
  };
  const begin = async () => {
    await runner.json("POST", `${path}/turns`, turn);
    const feed = new Feed(await watcher.call("GET", `${path}/feed`));
    return { feed, call: await feed.call("awaiting_approval") };
  };
  model.script([{ call: "seed_clouds" }], "Done.", [{ call: "seed_clouds" }]);

  const first = await begin();
  expect(await holder.json("GET", path)).toMatchObject({ running: true });
  expect(await holder.status("POST", `${path}/turns`, turn)).toBeGreaterThanOrEqual(400);
  await holder.json("POST", `${path}/tool-calls/${first.call.id}/approval`, { approved: true });
  expect((await first.feed.end()).at(-1)).toMatchObject({ text: "Done.", error: null });

  const second = await begin();
  await holder.json("POST", `${path}/stop`);
  const messages = await second.feed.end();
  expect(await holder.json("GET", path)).toMatchObject({ running: false, messages });
  expect(weather.ran).toEqual(["seed_clouds"]);
});

test("a sign-in that is begun at one node comes back to another", async ({ postgres }) => {
  const server = await startGuarded();
  const cluster = await Cluster.start(postgres, {
    flags: ["--sign-in-origin", server.issuer.origin],
  });
  const tunnelled = (await cluster.owner.developer().up(server.url)).mcp_id;
  const [holder, starter, landing] = await cluster.holderFirst();

  for (const mcp of [tunnelled, await cluster.addInstance("listed", server.url)]) {
    const start = await starter.json<{ authorization_url: string }>("POST", `/mcps/${mcp}/sign-in`);
    const consent = await fetch(start.authorization_url, { redirect: "manual" });
    const query = new URL(consent.headers.get("location") ?? "").search.slice(1);
    await landing.json("POST", "/sign-ins/finish", { query });

    await expect
      .poll(() => holder.json("GET", `/mcps/${mcp}`))
      .toMatchObject({ sign_in: { state: "signed_in" } });
    for (const node of cluster.nodes) {
      const read = await node.json<Execution>("POST", `/mcps/${mcp}/tools/read_note/execute`, {});
      expect(said(read)).toBe("Buy staples");
    }
  }
});

test("an app is let in, served and shut out by different nodes", async ({ cluster }) => {
  const { nodes } = cluster;
  const mcp = await cluster.addInstance("listed", (await startUpstream()).url);
  const { app_url } = await nodes[0].json<{ app_url: string }>("POST", `/mcps/${mcp}/endpoint`);
  const callAtEach = (headers: Record<string, string>) =>
    Promise.all(nodes.map((node) => callTool(app_url, "echo", { ...node.steering, ...headers })));
  expect(await callAtEach({})).toEqual([401, 401, 401]);

  const bearer = { authorization: `Bearer ${await accessToken(nodes, app_url)}` };

  expect(await callAtEach(bearer)).toEqual([200, 200, 200]);
  const session = await waitFor(
    "the first call to be stored, which begins the session",
    async () => (await nodes[1].json<{ session: string | null }>("GET", `/mcps/${mcp}`)).session,
  );
  const calls = async () => (await rowsOf(nodes[2], session)).filter((row) => row.outcome === "ok");
  await expect.poll(calls).toMatchObject(nodes.map(() => ({ origin: "app", client: "Planner" })));

  const { grants } = await nodes[0].json<{ grants: { id: string }[] }>("GET", "/grants");
  await nodes[1].json("DELETE", `/grants/${grants[0].id}`);
  await expect.poll(() => callAtEach(bearer)).toEqual([401, 401, 401]);
});

/** Takes an app through the consent flow, with no two steps in a row at the same node. */
async function accessToken([first, second, third]: AtNode[], resource: string): Promise<string> {
  const redirect_uri = "http://127.0.0.1/callback";
  const code_verifier = "a-verifier-".repeat(5);
  const { client_id } = await first.as("").json<{ client_id: string }>("POST", "/oauth/register", {
    client_name: "Planner",
    redirect_uris: [redirect_uri],
    token_endpoint_auth_method: "none",
  });
  const app = { client_id, redirect_uri, resource };
  const query = new URLSearchParams({
    ...app,
    response_type: "code",
    code_challenge: createHash("sha256").update(code_verifier).digest("base64url"),
    code_challenge_method: "S256",
  });
  const toConsent = await second.as("").call("GET", `/oauth/authorize?${query}`);
  const request = toConsent.headers.get("location")?.split("/").at(-1);
  const { redirect_url } = await third.json<{ redirect_url: string }>(
    "POST",
    `/access-requests/${request}/answer`,
    { approved: true },
  );
  const code = new URL(redirect_url).searchParams.get("code") ?? "";
  const body = new URLSearchParams({
    ...app,
    grant_type: "authorization_code",
    code,
    code_verifier,
  });
  const tokens = await first.as("").call("POST", "/oauth/token", undefined, { body });
  return (await tokens.json()).access_token;
}
