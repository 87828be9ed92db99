import { expect, test } from "vitest";
import { pathTo, withoutItem } from "./unfinished";

test("drafts follow their items when an earlier item is removed", () => {
  const list = pathTo("", "courses");
  const priceOf = (index: number) => pathTo(pathTo(list, index), "price");
  const elsewhere = pathTo(pathTo("", "courses/1"), 1);
  const drafts = {
    [priceOf(0)]: { typed: "0," },
    [priceOf(1)]: { typed: "1," },
    [priceOf(2)]: { typed: "2," },
    [elsewhere]: { typed: "[" },
  };

  expect(withoutItem(drafts, list, 1)).toEqual({
    [priceOf(0)]: { typed: "0," },
    [priceOf(1)]: { typed: "2," },
    [elsewhere]: { typed: "[" },
  });
});
