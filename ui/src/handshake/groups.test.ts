import { expect, test } from "vitest";
import type { Finding } from "../api/model";
import { groupFindings, withoutRule } from "./groups";

test("findings are grouped by code, in the report's order, with the new ones first", () => {
  const findings = [
    { code: "b", key: "old b", new: false },
    { code: "a", key: "old a", new: false },
    { code: "b", key: "new b", new: true },
  ] as Finding[];
  const keys = groupFindings(findings, []).map((group) => group.findings.map(({ key }) => key));
  expect(keys).toEqual([["new b", "old b"], ["old a"]]);
});

test.each([
  ['The tool "a; b" is odd; a name should be plain.', 'The tool "a; b" is odd.'],
  ["It is odd; a name was once free.", "It is odd; a name was once free."],
])("%j without its rule", (message, rest) => {
  expect(withoutRule(message, "A name should be plain.")).toBe(rest);
});
