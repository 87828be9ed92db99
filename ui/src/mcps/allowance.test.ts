import { expect, test } from "vitest";
import { blockOf, describeAllowance } from "./allowance";

test.each([
  [6, null, [], "6 tools, no filter"],
  [6, null, ["a"], "6 tools, 1 excluded"],
  [null, null, ["a"], "Tools not fetched, 1 excluded"],
  [6, ["a", "b"], ["a", "c"], "1 of 6 tools allowed"],
  [6, ["a"], ["a"], "All tools blocked"],
])("%s tools, %j whitelisted and %j excluded", (tools, tools_filter, tools_excluded, words) => {
  expect(describeAllowance({ tools, tools_filter, tools_excluded })).toBe(words);
});

test("an exclusion outranks the whitelist", () => {
  const filter = { tools_filter: ["a", "b"], tools_excluded: ["a"] };
  const blocks = ["a", "b", "c"].map((tool) => blockOf(filter, tool));
  expect(blocks).toEqual(["Excluded", null, "Not whitelisted"]);
});
