// On a relay, an endpoint, its requests and its grants are one user's alone.

import {
  App,
  answer,
  apiOf,
  ask,
  expect,
  grantsOf,
  holding,
  protect,
  Relay,
  statusWith,
  test,
} from "./rig/index.ts";

test("not even an administrator can open, approve or revoke for another user", async () => {
  const relay = await Relay.start();
  const user = await relay.addUser("developer");
  const { node, url } = await protect(user.developer());
  const other = holding(relay.owner.token, node);
  const app = await App.register(node);
  const { access_token, refresh_token } = await app.tokens(url);
  const [grant] = await grantsOf(node);
  const [forEndpoint, forApi] = [await app.request(url), await app.request(apiOf(node))];
  const routes: [method: string, path: string, body?: object][] = [
    ["GET", `/access-requests/${forEndpoint}`],
    ["POST", `/access-requests/${forEndpoint}/answer`, { approved: true }],
    ["POST", `/access-requests/${forEndpoint}/answer`, { approved: false }],
    ["POST", `/access-requests/${forApi}/answer`, { approved: true, mcp_ids: [node.mcp_id] }],
    ["POST", `/mcps/${node.mcp_id}/endpoint`],
    ["DELETE", `/mcps/${node.mcp_id}/endpoint`],
    ["GET", `/apps/mcps/${node.mcp_id}`],
    ["DELETE", `/grants/${grant.id}`],
  ];

  for (const [method, path, body] of routes) {
    expect((await ask(other, method, path, body)).status, `${method} ${path}`).toBe(404);
  }

  expect(await grantsOf(other)).toEqual([]);
  expect(await statusWith(access_token, url)).toBe(200);
  const back = await answer(node, forEndpoint, { approved: true });
  expect(back.searchParams.has("code")).toBe(true);

  await relay.owner.json("DELETE", `/users/${user.id}`);
  expect([401, 404]).toContain(await statusWith(access_token, url));
  expect((await app.refresh(refresh_token)).error).toBe("invalid_grant");
});
