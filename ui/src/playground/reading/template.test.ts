import { expect, test } from "vitest";
import { expand, variablesOf } from "./template";

const VALUES: Record<string, string> = { id: "7", path: "a b/é%2F%", word: "it's" };

test.each([
  ["shop://orders/{id}", "shop://orders/7"],
  ["file:///{path}", "file:///a%20b%2F%C3%A9%252F%25"],
  ["file:///{+path}", "file:///a%20b/%C3%A9%2F%25"],
  ["x:{/id,gone,word}{.id}{#word}", "x:/7/it%27s.7#it's"],
  ["x:{?gone,id,word:2}{&id*}{;id}", "x:?id=7&word=it&id=7;id=7"],
  ["x:{gone}{?gone}", "x:"],
  ["x:{unclosed", "x:{unclosed"],
])("%s is %s", (template, uri) => {
  expect(expand(template, (name) => VALUES[name])).toBe(uri);
});

test.each([
  ["docs://café/{a}", "1", "docs://café/1"],
  ["file:///{+a}", "50%discount list", "file:///50%25discount%20list"],
  ["x:{a:1}", "😀😁", "x:%F0%9F%98%80"],
  ["x:{?gone, a}", "1", "x:?a=1"],
])("%s with %s is %s", (template, value, uri) => {
  expect(expand(template, (name) => (name === "a" ? value : undefined))).toBe(uri);
});

test("each variable is asked for once", () => {
  expect(variablesOf("x:{id}/{id}{?page,tag*}")).toEqual([
    { name: "id", required: true },
    { name: "page", required: false },
    { name: "tag", required: false },
  ]);
});
