// On a relay, the page that a browser comes back to finishes a sign-in, for its own user alone.

import { expectAccessible, expectShown } from "../../../harness/browser.ts";
import { startGuarded } from "../../../servers/guarded/guarded.ts";
import { type Account, expect, Relay, test } from "../../relay/rig/index.ts";
import { heading, visitAs } from "./stage.ts";

test("a sign-in ends in its own user's browser, and in nobody else's", async () => {
  const { url, issuer } = await startGuarded();
  const relay = await Relay.start({ flags: ["--sign-in-origin", issuer.origin] });
  const ann = await relay.addUser("ann");
  const server = await relay.owner.json<{ id: string }>("POST", "/servers", { url });
  const { id } = await ann.json<{ id: string }>("POST", "/mcps", { server_id: server.id });
  const started = await ann.json<{ authorization_url: string }>("POST", `/mcps/${id}/sign-in`);
  const approveAs = async (user: Account) => {
    const page = await visitAs(user, "/");
    const opening = page.context().waitForEvent("page");
    await page.evaluate((address) => void window.open(address), started.authorization_url);
    return opening;
  };

  await expectShown(heading(await approveAs(relay.owner), "Staple could not sign in"));
  expect(issuer.at("/token")).toEqual([]);

  const tab = await approveAs(ann);
  await expectShown(heading(tab, "Staple is signed in"));
  await expectAccessible(tab);
  expect(await ann.json("GET", `/mcps/${id}`)).toMatchObject({ sign_in: { state: "signed_in" } });
});
