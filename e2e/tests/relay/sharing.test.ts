// A share link lets a guest read one session, until it is replaced or revoked.

import {
  echo,
  expect,
  follow,
  labelOf,
  openTunnel,
  post,
  type Relay,
  type StapleNode,
  secretIn,
  test,
  toolCall,
  toolResult,
} from "./rig/index.ts";

async function share(relay: Relay, { session }: StapleNode) {
  const { url } = await relay.owner.json<{ url: string }>("POST", `/sessions/${session}/share`);
  return { link: url, guest: relay.as(secretIn(url)) };
}

test("a guest follows the shared session live, and sees no other", async ({ relay, developer }) => {
  const [shared, other] = [await openTunnel(developer), await openTunnel(developer)];
  const { session } = shared.node;
  const { link, guest } = await share(relay, shared.node);
  const feed = await follow(guest, session);

  await Promise.all([echo(shared.url), echo(other.url)]);

  expect(link).toBe(`${relay.url}/s/${session}#share=${guest.token}`);
  await expect.poll(() => feed.text).toContain('"tool":"echo"');
  expect(feed.text).not.toContain('"replayable":true');
  expect(await guest.json("GET", "/me")).toMatchObject({ user: null, shared_session: session });
  expect(await guest.json("GET", `/sessions/${session}`)).toMatchObject({
    shared: true,
    mcp_id: null,
    mcp_url: null,
  });
  const { id } = await developer.row({ tool: "echo" }, other.node.session);
  for (const path of [`/sessions/${other.node.session}`, `/attempts/${id}`]) {
    expect([403, 404]).toContain(await guest.status("GET", path));
  }
  const asGuest = await guest.developer().run(["up", shared.upstream.url, "--relay", relay.url]);
  expect(asGuest.code).toBe(3);
});

test("a guest learns neither the tunnel's address nor a sealed secret", async ({
  relay,
  developer,
}) => {
  const { node, url } = await openTunnel(developer, (exchange) =>
    exchange.answer(toolResult(1, `Served at ${exchange.request.headers["x-forwarded-host"]}`)),
  );
  await post(url, toolCall(1, "log_in", { password: "planted-password" }), { referer: url });
  const { id } = await developer.row({ tool: "log_in" });
  const { guest } = await share(relay, node);
  const session = `/sessions/${node.session}`;

  const seen: string[] = [];
  for (const path of [
    ...["", "/attempts", "/clients", "/snippets"].map((part) => session + part),
    ...["jsonl", "har", "test"].map((format) => `${session}/export?format=${format}`),
    ...["", "/curl", "/revealed"].map((part) => `/attempts/${id}${part}`),
  ]) {
    seen.push(await (await guest.call("GET", path)).text());
  }

  const hidden = [labelOf(url), new URL(url).pathname.split("/")[1], "planted-password"];
  expect(seen.join()).toContain("Served at");
  expect(hidden.filter((secret) => seen.join().includes(secret))).toEqual([]);
});

test("a new link ends the old one, and revoking cuts the guest's feed", async ({
  relay,
  developer,
}) => {
  const { node } = await openTunnel(developer);
  const path = `/sessions/${node.session}`;
  const first = (await share(relay, node)).guest;
  const firstFeed = await follow(first, node.session);

  const second = (await share(relay, node)).guest;
  await firstFeed.ended;
  expect([await first.status("GET", path), await second.status("GET", path)]).toEqual([401, 200]);

  const secondFeed = await follow(second, node.session);
  await relay.owner.json("DELETE", `${path}/share`);
  await secondFeed.ended;
  expect(await second.status("GET", path)).toBe(401);
  expect(await relay.owner.json("GET", path)).toMatchObject({ shared: false });
});

test("the short id alone opens nothing", async ({ relay, developer }) => {
  const { node } = await openTunnel(developer);
  await share(relay, node);
  const path = `/sessions/${node.session}`;
  const pageAt = async (url: string) => (await fetch(url)).text();

  expect(await relay.nobody.status("GET", path)).toBe(401);
  expect(await relay.as(node.session).status("GET", path)).toBe(401);
  expect(await pageAt(node.inspector_url)).toBe(await pageAt(`${relay.url}/s/none`));
});
