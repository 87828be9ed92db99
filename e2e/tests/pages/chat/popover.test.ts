// The plug button, and the popover in which the model's tools are chosen.

import { expectAccessible, expectCount, expectShown } from "../../../harness/browser.ts";
import { expect, test } from "../../../harness/index.ts";
import { button, expectAnswer, expectText, offer, openChat, plug, send } from "./chat.ts";

test("the popover enables tools by instance or one by one, and says why some cannot be", async ({
  staple,
  shop,
}) => {
  const { api, model, page } = await openChat(staple, shop);
  const tools_filter = ["place_order", "restock", "refund"];
  const { server } = await api.must("PATCH", "/mcps/shop", { tools_filter });
  const closed = await api.must("POST", "/servers", { url: model.url, enabled: false });
  const unavailable = [
    ["closed", "Disabled by administrator", { server_id: closed.id }],
    ["off", "Disabled by user", { enabled: false }],
    ["unread", "Tools not yet discovered", {}],
    ["blocked", "All tools blocked by filter", { tools_filter: [] }],
  ] as const;
  for (const [slug, , changes] of unavailable) {
    await api.must("POST", "/mcps", { server_id: server.id, name: slug, slug, ...changes });
  }
  await api.must("POST", "/mcps/blocked/tools/refresh");

  const boxes = offer(page, "shop").getByRole("checkbox");
  async function expectShop(count: string, state: "checked" | "unchecked" | "indeterminate") {
    await expectShown(offer(page, "shop").getByText(count));
    const actual = await boxes
      .first()
      .evaluate((box: HTMLInputElement) =>
        box.indeterminate ? "indeterminate" : box.checked ? "checked" : "unchecked",
      );
    expect(actual).toBe(state);
  }

  await page.reload();
  await plug(page).click();
  await expectShop("0/3", "unchecked");
  await expectText(plug(page)).toBe("");
  for (const [slug, reason] of unavailable) {
    await offer(page, slug).hover();
    await expectShown(page.getByRole("tooltip", { name: reason }));
    expect(await offer(page, slug).getByRole("checkbox").isDisabled()).toBe(true);
    expect(await button(page, `Tools of ${slug}`).isDisabled()).toBe(true);
  }

  await button(page, "Tools of shop").click();
  await expectCount(boxes, 1 + tools_filter.length);
  await page.getByRole("checkbox", { name: "restock" }).click();
  await expectShop("1/3", "indeterminate");
  await boxes.first().click();
  await expectShop("3/3", "checked");
  await boxes.first().click();
  await expectShop("0/3", "unchecked");
  await page.getByRole("checkbox", { name: "refund" }).click();
  await expectAccessible(page);

  await button(page, "Fetch the tools of unread").click();
  await page.getByRole("checkbox", { name: "unread 0/6" }).click();
  await expectText(plug(page)).toBe("7");
  await api.must("PATCH", "/mcps/unread", { enabled: false });
  await expectText(plug(page)).toBe("1");
  await api.must("DELETE", "/mcps/unread");
  await page.keyboard.press("Escape");

  model.script("Hello.");
  await send(page, "Hi");
  await expectAnswer(page, "Hello.");
  expect(model.last.tools.map(({ name }) => name)).toEqual([expect.stringMatching(/refund$/)]);

  await page.getByRole("link", { name: "New chat" }).click();
  await page.reload();
  await expectText(plug(page)).toBe("1");
  await plug(page).click();
  await expectShop("1/3", "indeterminate");
});
