// A key in the server's path reaches the server, and neither an agent nor an app.

import {
  App,
  bearing,
  begin,
  byHand,
  expect,
  goTo,
  openEndpoint,
  places,
  post,
  startUpstream,
  test,
  toolCall,
} from "./rig/index.ts";

const KEY = "QzVxKwRtYbNmHjLpAsDfGhJkZxCvBnMq";

test.for(places)("on %s, an HTTP+SSE endpoint is announced without the key", async (name) => {
  const [{ developer }, upstream] = [await goTo(name), await startUpstream(byHand)];
  const node = await developer.up(`${upstream.origin}/s/${KEY}/sse`);
  const forApps = await openEndpoint(node, node.mcp_id);
  const { access_token } = await (await App.register(node)).tokens(forApps);

  for (const [url, headers] of [
    [node.mcp_url, {}],
    [forApps, bearing(access_token)],
  ] as const) {
    const stream = begin(url, { headers });
    (await upstream.next()).stream().write(`event: endpoint\ndata: /s/${KEY}/messages?id=1\n\n`);
    await stream.receives("?id=1\n\n");
    expect(url + stream.text).not.toContain(KEY);

    const endpoint = new URL(stream.text.split("data: ")[1].trim(), url);
    const posting = post(endpoint.href, toolCall(1, "echo"), headers);
    const arrived = await upstream.next();
    arrived.answer("", 202);
    expect(arrived.request.url).toBe(`/s/${KEY}/messages?id=1`);
    expect((await posting).status).toBe(202);
    stream.hangUp();
  }
});
