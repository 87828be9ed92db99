// An instance's secrets reach its server, and no answer, output or file of Staple's.

import {
  ask,
  change,
  connect,
  expect,
  leaks,
  type Mcp,
  mcps,
  serve,
  smallOrder,
  test,
} from "./rig.ts";

test("headers, the URL's key and a client secret", async ({ staple, shop }) => {
  const { url } = await shop.listen("http", ["planted-bearer"]);
  const node = await serve(staple);
  const seen: string[] = [];
  async function see(method: string, path: string, body?: object) {
    const answer = await ask(node, method, path, body);
    seen.push(answer.text);
    return answer.body;
  }
  const server = await see("POST", "/servers", { url: `${url}?api_key=planted-query` });
  const { id, slug }: Mcp = await see("POST", "/mcps", {
    server_id: server.id,
    auth: "headers",
    headers: [
      { name: "Authorization", value: "Bearer planted-bearer" },
      { name: "X-Branch", value: "planted-under-a-plain-name" },
    ],
    oauth: { client_id: "till", client_secret: "planted-client-secret" },
  });

  // A null keeps the stored value, and a header that is left out goes.
  const headers = [
    { name: "Authorization", value: null },
    { name: "X-Till", value: "planted-added-later" },
  ];
  expect(await see("PATCH", `/mcps/${id}`, { headers, oauth: { scope: "orders" } })).toMatchObject({
    oauth: { client_id: "till", has_client_secret: true, scope: "orders" },
  });
  const execution = await see("POST", `/mcps/${id}/tools/place_order/execute`, {
    params: smallOrder,
  });

  expect(execution).toHaveProperty("result");
  const [received] = shop.received("tools/call");
  expect(received).toMatchObject({
    url: "/mcp?api_key=planted-query",
    headers: { authorization: "Bearer planted-bearer", "x-till": "planted-added-later" },
  });
  expect(received.headers).not.toHaveProperty("x-branch");

  await see("PATCH", `/mcps/${id}`, { headers: [{ name: "X", value: "planted-refused\r\nA: b" }] });
  await see("PATCH", `/servers/${server.id}`, { url: "ftp://me:planted-refused@127.0.0.1/" });
  await see("PATCH", `/servers/${server.id}`, { command: "node --token 'planted-unclosed" });
  const { id: attempt } = await staple.row({ tool: "place_order" });
  for (const path of ["/servers", "/mcps", "/sessions"]) await see("GET", path);
  for (const args of [
    ["mcps", "list"],
    ["mcps", "set", slug, "--enable"],
    ["show", attempt],
  ]) {
    seen.push((await staple.run(args)).stdout, (await staple.run([...args, "--json"])).stdout);
  }
  expect(leaks(staple), "while the node runs").toEqual([]);
  const { stdout, stderr } = await node.stop();
  expect(leaks(staple, ...seen, stdout, stderr, (await staple.run(["export"])).stdout)).toEqual([]);
});

test("a command's variables and arguments", async ({ staple, shop }) => {
  const command = [...shop.command, "--token", "planted-argument"];
  const env = ["--env", "SHOP_BRANCH=north", "--env", "DATABASE=planted-variable"];
  const added = await staple.run(["mcps", "add", "--name", "shop", ...env, "--", ...command]);
  const node = await serve(staple);

  const mcp = await change(node, "shop", {
    variables: [
      { name: "SHOP_BRANCH", value: null },
      { name: "DATABASE", value: "planted-replacement" },
    ],
  });
  const path = "/mcps/shop/tools/describe_branch/execute";
  const { text } = await ask(node, "POST", path, { params: {} });

  expect(text).toContain("Branch north");
  const { stdout, stderr } = await node.stop();
  expect(leaks(staple, added.stdout, added.stderr, JSON.stringify(mcp), stdout, stderr)).toEqual(
    [],
  );
});

test("an instance's headers are never added to an agent's request", async ({ staple, shop }) => {
  const { url } = await shop.listen();
  await mcps(staple, "add", url, "--name", "shop", "--header", "X-Api-Key: planted-key");

  await (await connect((await staple.up("shop")).mcp_url)).listTools();

  expect(shop.received("tools/list")).toHaveLength(1);
  expect(JSON.stringify(shop.received())).not.toContain("planted-key");
});
