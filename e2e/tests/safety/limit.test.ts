// The size limit takes only a user's own oldest rows, and never one that they have marked.

import { randomBytes } from "node:crypto";
import { test as chatTest } from "../chat/rig/index.ts";
import { storedBytes } from "../faults/rig/store.ts";
import {
  expect,
  post,
  Relay,
  type Staple,
  type StapleNode,
  startUpstream,
  test,
  toolCall,
} from "./rig/index.ts";

const env = { STAPLE_MAX_STORE_MIB: "1" };

/** Records until the limit has removed a call that is made first. */
async function overflow(staple: Staple, node: StapleNode): Promise<void> {
  await post(node.mcp_url, toolCall(1, "doomed"));
  await staple.row({ tool: "doomed" });
  for (let call = 0; call < 8; call++) {
    const data = randomBytes(300_000).toString("hex");
    await post(node.mcp_url, toolCall(1, `upload${call}`, { data }));
    await staple.row({ tool: `upload${call}` });
  }
  await staple.rowsWhen((rows) => rows.every(({ tool }) => tool !== "doomed"));
}

test("a kept row outlasts the limit, and can be replayed and exported", async ({ staple }) => {
  const node = await staple.up((await startUpstream()).url, ["--quiet"], { env });
  await post(node.mcp_url, toolCall(1, "precious", { item: "stapler" }));
  const { id } = await staple.row({ tool: "precious" });
  await staple.json(["keep", id]);

  await overflow(staple, node);

  const { calls } = JSON.parse((await staple.run(["export", "--format", "test"])).stdout);
  expect(calls).toMatchObject([{ tool: "precious", arguments: { item: "stapler" } }]);
  expect((await staple.replay(id)).row.outcome).toBe("ok");
  const exported = (await staple.run(["export"])).stdout;
  expect((await staple.run(["import", "-"], { input: exported })).code).toBe(0);
  const imported = await staple.row({ tool: "precious", outcome: "ok" });
  expect((await staple.show(imported.id)).marks).toEqual(["kept"]);
});

test("on a relay, one user's traffic removes nobody else's rows", async () => {
  const [relay, { url }] = [await Relay.start({ env }), await startUpstream()];
  const [quiet, busy] = [(await relay.addUser("ann")).developer(), relay.owner.developer()];
  await post((await quiet.up(url)).mcp_url, toolCall(1, "oldest"));
  const rows = await quiet.rowsWhen((rows) => rows.at(-1)?.outcome === "ok");

  await overflow(busy, await busy.up(url, ["--quiet"]));

  expect(await quiet.rows()).toEqual(rows);
});

chatTest(
  "a chat takes room for what is said once, and pushes no row out",
  async ({ staple, open, model }) => {
    Object.assign(staple.env, env);
    const chat = await open();
    const rows = await staple.rowsWhen((rows) =>
      rows.some(({ method }) => method === "tools/list"),
    );
    const [before, turns, bytes] = [storedBytes(staple), 20, 30_000];

    for (let turn = 0; turn < turns; turn++) {
      model.script("Noted.");
      await chat.say(randomBytes(bytes / 2).toString("hex"));
    }

    expect(storedBytes(staple) - before).toBeLessThan(3 * turns * bytes);
    expect((await staple.rows()).slice(0, 1)).toEqual(rows.slice(0, 1));
    const last = (await chat.read()).messages.at(-1)?.id;
    const { exchanges } = await chat.must("GET", `${chat.path}/messages/${last}/exchanges`);
    expect(exchanges).toMatchObject([{ request: model.last.text }]);
  },
);
