import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import type { Half } from "../api/model";
import { HalfPanel } from "./HalfPanel";

function textOf(fields: Partial<Half>): string {
  const reply = { kind: "message", label: "result", direction: "to_client", status: 200 };
  const half = { ...reply, headers: [], body: null, delivered: null, ...fields } as Half;
  const panel = createElement(HalfPanel, { title: "Came back", half, absence: "" });
  return renderToStaticMarkup(panel)
    .replace(/<[^>]*>/g, "")
    .replaceAll("&#x27;", "'");
}

test.each([
  ["tool_filter", "Staple's tool filter changed this reply."],
  ["constructor", "Staple's rule “constructor” changed this reply."],
])("a reply that the rule %s changed says so", (rule, sentence) => {
  expect(textOf({ delivered: { rule, body: "{}" } })).toContain(sentence);
});

test("a reply that no rule changed has one version", () => {
  expect(textOf({})).not.toContain("What the agent got");
});

test("an unknown kind of event is shown as it is", () => {
  expect(textOf({ kind: "widget_call" })).toContain("widget_call");
});
