// What a relay's pages show to an owner alone: sealed secrets, and servers that are not listed.

import {
  expectAccessible,
  expectCount,
  expectShown,
  region,
  rows,
  visit,
} from "../../../harness/browser.ts";
import { connect, expect, mcps, Relay, Staple, test } from "../../relay/rig/index.ts";
import { startBank } from "../bank.ts";
import { expectText } from "../playground/playground.ts";
import { button, item, takeSecret, visitAs } from "./stage.ts";

test("the owner can reveal a password, and a guest is not offered that", async ({
  relay,
  developer,
}) => {
  const node = await developer.up((await startBank()).url);
  const agent = await connect(node.mcp_url);
  await agent.callTool({ name: "log_in", arguments: { password: "planted-password" } });
  const page = await visitAs(relay.owner, `/s/${node.session}`);
  await button(page, "Share").click();
  await button(page, "Create a link").click();
  const guest = await visit(await takeSecret(page));

  await rows(page, /log_in/).click();
  await button(page, "Reveal").click();
  await expectText(region(page, "Sent")).toContain("planted-password");

  await rows(guest, /log_in/).click();
  await expectText(region(guest, "Sent")).toContain("[redacted]");
  await expectCount(button(guest, "Reveal"), 0);
  expect(await guest.content()).not.toContain("planted-");
});

test("a server that a laptop's command stored is private until it is listed", async () => {
  const [staple, { url }] = [new Staple(), await startBank()];
  await mcps(staple, "add", url);
  const relay = await Relay.start({ staple });
  const page = await visitAs(relay.owner, "/ui/mcps/servers");
  const server = item(page, "Servers", url);
  await expectShown(server.getByText("Private", { exact: true }));
  await expectText(server).toContain("other users do not see it");
  await expectAccessible(page);

  await relay.owner.json("POST", "/servers", { url });
  await expectCount(server.getByText("Private", { exact: true }), 0);
});
