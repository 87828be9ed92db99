// Without the key that sealed a store, nothing in it is overwritten, and Staple says why.

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { call, expect, mcps, type Shop, type Staple, test } from "./rig/index.ts";

const keyFile = (staple: Staple) => join(staple.home, "secret.key");

async function addShop(staple: Staple, shop: Shop): Promise<void> {
  await mcps(staple, "add", "--name", "k", "--env", "SHOP_BRANCH=north", "--", ...shop.command);
  await call(staple, "k", "describe_branch");
}

test.for([
  ["another key", (staple: Staple) => Object.assign(staple.env, { STAPLE_SECRET_KEY: "another" })],
  ["a lost key file", (staple: Staple) => rmSync(keyFile(staple))],
  ["an empty key file", (staple: Staple) => writeFileSync(keyFile(staple), "")],
] as const)("with %s, a change is refused and all is kept", async ([, spoil], { staple, shop }) => {
  await addShop(staple, shop);
  const key = readFileSync(keyFile(staple));
  spoil(staple);

  for (const args of [
    ["mcps", "set", "k", "--env", "OTHER=1"],
    ["mcps", "add", "http://localhost:1/mcp"],
  ]) {
    expect(await staple.run(args)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("key"),
    });
  }
  expect(await staple.row({ tool: "describe_branch" })).toMatchObject({ outcome: "ok" });

  delete staple.env.STAPLE_SECRET_KEY;
  writeFileSync(keyFile(staple), key, { mode: 0o600 });
  expect((await call(staple, "k", "describe_branch")).stdout).toContain("Branch north");
});

test("a lost key is replaced only when the user says so", async ({ staple, shop }) => {
  await addShop(staple, shop);
  rmSync(keyFile(staple));

  const { stderr } = await staple.run(["mcps", "add", "http://localhost:1/mcp"]);
  expect([stderr.includes("accept-key"), existsSync(keyFile(staple))]).toEqual([true, false]);

  expect((await staple.run(["accept-key"])).code).toBe(0);
  expect(await mcps(staple, "add", "http://localhost:1/mcp")).toHaveLength(1);
});
