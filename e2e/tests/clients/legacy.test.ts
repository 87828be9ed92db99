// Each official client works with the reference server through Staple, and leaves the right rows.

import { python } from "../../clients/python.ts";
import { typescript1, typescript2 } from "../../clients/typescript.ts";
import {
  describe,
  everything,
  expect,
  nothingPending,
  paramsBetween,
  problems,
  putInFront,
  routes,
  test,
} from "../../harness/index.ts";

const calls = [
  { name: "echo", arguments: { message: "héllo" } },
  { name: "get-sum", arguments: { a: "one", b: 2 } },
  // Outlasts the server's own request for the roots, so that the client never leaves during it.
  { name: "trigger-long-running-operation", arguments: { duration: 0.4, steps: 2 } },
  { name: "get-roots-list", arguments: {} },
  { name: "trigger-sampling-request", arguments: { prompt: "Say something" } },
  { name: "trigger-elicitation-request", arguments: {} },
];

describe.for([
  ["TypeScript 1.x", typescript1],
  ["TypeScript 2.x", typescript2],
  ["Python", python],
] as const)("the %s client visits server-everything", ([, visit]) => {
  test.for(routes)("over %s", async (route, { staple }) => {
    const { address, node } = await putInFront(staple, everything, route);

    const { toolCount, replies } = await visit(address, calls);

    expect(replies).toEqual([
      "Echo: héllo",
      expect.stringContaining("Input validation error"),
      expect.stringContaining("Long running operation completed"),
      expect.stringContaining("file:///projects/shop"),
      expect.stringContaining("A canned completion"),
      expect.stringContaining("Ada"),
    ]);

    await staple.row({ tool: "trigger-elicitation-request" });
    await staple.rowsWhen(nothingPending);
    await node?.stop();
    const rows = await staple.rows();
    const told = (...methods: string[]) =>
      rows
        .filter((row) => methods.includes(row.method ?? ""))
        .map((row) => [row.text, row.outcome_text]);

    expect(told("initialize", "notifications/initialized", "tools/call")).toEqual([
      ["my-client plugged in", "Your server said hello back"],
      ["my-client sent notifications/initialized", null],
      ["my-client tried echo", "It worked"],
      ["my-client tried get-sum", "That call came back with a problem"],
      ["my-client tried trigger-long-running-operation", "It worked"],
      ["my-client tried get-roots-list", "It worked"],
      ["my-client tried trigger-sampling-request", "It worked"],
      ["my-client tried trigger-elicitation-request", "It worked"],
    ]);
    expect(told("tools/list")[0]).toEqual([
      "my-client asked what's available",
      `Found ${toolCount} tools`,
    ]);

    expect(problems(rows), "only the bad call is a problem").toMatchObject([{ tool: "get-sum" }]);
    const unnamed = rows.filter((row) => row.method !== null && row.client !== "my-client");
    expect(unnamed, "every message's row names the client").toEqual([]);

    for (const method of ["roots/list", "sampling/createMessage", "elicitation/create"]) {
      expect(rows, "the server's requests are rows of their own").toContainEqual(
        expect.objectContaining({ method, outcome: "ok" }),
      );
    }

    const long = await staple.row({ tool: "trigger-long-running-operation" });
    expect(paramsBetween(await staple.show(long.id), "notifications/progress")).toMatchObject([
      { progress: 1, total: 2 },
      { progress: 2, total: 2 },
    ]);
    expect(told("notifications/progress"), "progress stays under its call").toEqual([]);
  });
});
