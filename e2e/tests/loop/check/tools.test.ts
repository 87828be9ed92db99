// Which changes to the tool list break agents, and `--no-call`.

import {
  check,
  checkForJson,
  expect,
  failing,
  readOnly,
  saying,
  startScripted,
  type Tool,
  test,
  testFile,
} from "../rig/index.ts";

type Side = Partial<Tool> | null;
type Change = [before: Side, after: Side];

const object = (properties: object, ...required: string[]) => ({
  type: "object",
  properties,
  required,
});
const taking = (size: object, ...required: string[]) => ({
  inputSchema: object({ size }, ...required),
});
const returning = (size: object, ...required: string[]) => ({
  outputSchema: object({ size }, ...required),
});
const [string, integer, number] = [{ type: "string" }, { type: "integer" }, { type: "number" }];

const BREAKING: Record<string, Change> = {
  tool_removed: [{}, null],
  required_argument_added: [{}, taking(string, "size")],
  argument_now_required: [taking(string), taking(string, "size")],
  argument_removed: [taking(string), { inputSchema: object({}) }],
  type_narrowed: [taking(number), taking(integer)],
  type_changed: [taking(string), taking(integer)],
  null_refused: [taking({ anyOf: [string, { type: "null" }] }), taking(string)],
  enum_narrowed: [taking({ enum: ["small", "large"] }), taking({ enum: ["small"] })],
  maximum_lowered: [taking({ ...integer, maximum: 9 }), taking({ ...integer, maximum: 5 })],
  length_bounded: [taking(string), taking({ ...string, minLength: 3 })],
  nested_argument_required: [
    taking(object({ ml: integer })),
    taking(object({ ml: integer }, "ml")),
  ],
  items_changed: [
    taking({ type: "array", items: string }),
    taking({ type: "array", items: number }),
  ],
  definition_changed: [string, integer].map((Size) => ({
    inputSchema: { ...object({ size: { $ref: "#/$defs/Size" } }), $defs: { Size } },
  })) as Change,
  output_removed: [returning(string), { outputSchema: object({}) }],
  output_now_optional: [returning(string, "size"), returning(string)],
  output_type_changed: [returning(string), returning(integer)],
  read_only_no_more: [{}, { annotations: {} }],
};

const HARMLESS: Record<string, Change> = {
  tool_added: [null, {}],
  description_changed: [{ description: "Finds." }, { description: "Finds a product." }],
  optional_argument_added: [{}, taking(string)],
  argument_now_optional: [taking(string, "size"), taking(string)],
  type_widened: [taking(integer), taking(number)],
  enum_widened: [taking({ enum: ["small"] }), taking({ enum: ["small", "large"] })],
  maximum_raised: [taking({ ...integer, maximum: 5 }), taking({ ...integer, maximum: 9 })],
  output_added: [{ outputSchema: object({}) }, returning(string, "size")],
  read_only_now: [{ annotations: {} }, {}],
};

function toolsOf(changes: Record<string, Change>, side: 0 | 1): Tool[] {
  return Object.entries(changes).flatMap(([name, change]) =>
    change[side] ? [{ ...readOnly(name), ...change[side] }] : [],
  );
}

test.for([
  ["breaking", BREAKING, 1],
  ["harmless", HARMLESS, 0],
] as const)("each %s change is reported as such", async ([kind, changes, code], { staple }) => {
  const all: Record<string, Change> = { ...changes, same: [taking(string), taking(string)] };
  const server = await startScripted();
  server.tools = toolsOf(all, 1);
  const file = testFile({ calls: [], tools: toolsOf(all, 0) });

  const checked = await checkForJson(staple, file, server.url);

  const reported = checked.tools.filter(({ breaking }) => breaking || kind === "harmless");
  expect(new Set(reported.map(({ tool }) => tool))).toEqual(new Set(Object.keys(changes)));
  expect(checked).toMatchObject({ code, passed: code === 0 });
  const { stdout } = await check(staple, file, server.url);
  expect(Object.keys(changes).filter((name) => !stdout.includes(name))).toEqual([]);
});

test("--no-call runs nothing, and holds the arguments that worked to today's schemas", async ({
  staple,
}) => {
  const server = await startScripted({ order: saying("Ordered") });
  server.tools = [{ name: "order", ...taking({ enum: ["small"] }) }];
  const ordered = saying("Ordered");
  const calls = [
    { tool: "order", arguments: { size: "small" }, result: ordered },
    { tool: "order", arguments: { size: 7 }, result: failing("No such size") },
    { tool: "order", arguments: { size: "large" }, result: ordered },
    { tool: "refund", arguments: {}, result: ordered },
  ];

  const all = await checkForJson(staple, testFile({ calls }), server.url, "--no-call");
  const fitting = testFile({ calls: calls.slice(0, 2) });

  expect(all.calls.map(({ status }) => status)).toEqual(["passed", "passed", "failed", "failed"]);
  expect(JSON.stringify(all.calls[2].differences)).toMatch(/size.*large|large.*size/);
  expect(all.calls.map(({ attempt }) => attempt)).toEqual([null, null, null, null]);
  expect(all.code).toBe(1);
  expect((await check(staple, fitting, server.url, "--no-call")).code).toBe(0);
  expect(server.asked).toEqual([]);
});

test("two tools with one name are no change from themselves", async ({ staple }) => {
  const server = await startScripted({});
  server.tools = [readOnly("brew"), { ...readOnly("brew"), ...taking(string, "size") }];

  const checked = await checkForJson(staple, testFile({ tools: server.tools }), server.url);

  expect(checked).toMatchObject({ code: 0, tools: [] });
});
