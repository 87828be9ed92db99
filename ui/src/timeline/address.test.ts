import { expect, test } from "vitest";
import { addressOf, addressOfAttempt, type View, viewAt } from "./address";

test.each<[View, string]>([
  [{ session: "x7k2", filter: {}, open: null }, "/s/x7k2"],
  [
    { session: "x7k2", filter: { problems: true }, open: "x7k2-12" },
    "/s/x7k2?filter=failed&open=x7k2-12",
  ],
  [{ session: "x7k2", filter: { all: true }, open: null }, "/s/x7k2?all=true"],
  [{ session: "x7k2", filter: {}, open: "x7k2-12.1" }, "/s/x7k2?open=x7k2-12.1"],
  [
    {
      session: "x7k2",
      filter: { text: "a&b=100%", outcome: "failed", slower_than_ms: 0 },
      open: null,
    },
    "/s/x7k2?text=a%26b%3D100%25&outcome=failed&slower_than_ms=0",
  ],
])("%j survives a reload", (view, address) => {
  expect(addressOf(view)).toBe(address);
  expect(viewAt("x7k2", new URL(address, "http://localhost").search)).toEqual(view);
});

test.each([
  "filter=nonsense",
  "outcome=constructor",
  "slower_than_ms=-1",
  "text=",
  "all=false",
  "open=x7k2-",
  "open=other-3",
  "open=x7k2-99999999999999999999",
])("?%s falls back to the plain view", (search) => {
  expect(viewAt("x7k2", search)).toEqual({ session: "x7k2", filter: {}, open: null });
});

test.each([
  ["filter=problems", true],
  ["filter=problems&open=x7k2-12", undefined],
  ["filter=problems&tool=get", undefined],
  ["filter=failed", undefined],
])("?%s is about what failed, by cause: %s", (search, byCause) => {
  expect(viewAt("x7k2", search)).toMatchObject({ filter: { problems: true }, byCause });
});

test("an attempt's link leads to its own session", () => {
  expect(addressOfAttempt("m3q9-41")).toBe("/s/m3q9?open=m3q9-41");
});
