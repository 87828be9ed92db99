// Which tools the model is offered, under what names, and what it hears when a call goes wrong.

import { join } from "node:path";
import { connect, e2eFolder, nodeBinary, smallOrder } from "../../harness/index.ts";
import { menu } from "../../servers/kitchen/schemas.ts";
import {
  APIS,
  change,
  describe,
  expect,
  offeredAs,
  RADAR,
  startWeather,
  test,
  unasked,
  weatherIn,
} from "./rig/index.ts";

const kitchen = [nodeBinary, join(e2eFolder, "servers/kitchen/main.ts")];

describe.for(APIS)("on the %s API", (api) => {
  test("bad arguments, unknown tools and failures go back as errors", async ({
    open,
    model,
    weather,
  }) => {
    const chat = await open(api);
    model.script(
      [
        { call: "get_weather", arguments: '{"city": "Os' },
        { call: "get_weather", arguments: '["Oslo"]' },
        { call: "get_weather", arguments: { city: 7 } },
        { call: "no such tool!" },
        { call: "read_gauge" },
      ],
      "I am sorry.",
    );

    const { calls, text } = await chat.say("Try everything");

    expect(text).toBe("I am sorry.");
    expect(calls.map(({ status }) => status)).toEqual(Array(5).fill("error"));
    expect(calls[0]).toMatchObject({ arguments: '{"city": "Os', attempt: null });
    expect(calls[3]).toMatchObject({ name: "no such tool!", tool: null, attempt: null });
    expect(model.last.results).toMatchObject(
      [/JSON/, /object/, /city/, /no such tool!/, /gauge is frozen/].map((words) => ({
        text: expect.stringMatching(words),
        ...(api === "anthropic" && { failed: true }),
      })),
    );
    expect(weather.ran.sort()).toEqual(["get_weather", "read_gauge"]);
  });

  test("no arguments, no content and structured content alone all work", async ({
    open,
    model,
  }) => {
    const chat = await open(api);
    model.script(["\n", { call: "calibrate", arguments: "" }, { call: "pressure" }], "Done.");

    const { calls } = await chat.say("Calibrate");

    expect(calls.map(({ status }) => status)).toEqual(["completed", "completed"]);
    expect(model.last.results[1].text).toContain('{"hpa":1013}');
  });

  test("names are made legal and unique, and mapped back", async ({ open, model, weather }) => {
    const long = "forecast_".repeat(14);
    const names = ["wind.speed", "wind_speed", "wind-speed", "wind.Speed", `${long}a`, `${long}b`];
    const twin = await startWeather();
    weather.moreTools = twin.moreTools = names;
    const chat = await open(api);
    const second = await chat.add(`Météo ${"nationale ".repeat(4)}`, twin.url);
    model.script(({ tools }) => tools.map(({ name }) => ({ call: name })), "Done.");

    const tools = { [chat.node.mcp_id]: names, [second]: names };
    const { calls } = await chat.say("Call them all", { tools });

    // Each of these tools is described by its own name, and answers with it.
    const described = model.last.tools.map(({ description }) => description);
    expect(model.last.results.map(({ text }) => text)).toEqual(described);
    expect(calls.map(({ tool }) => tool)).toEqual(described);
    expect([weather.ran.sort(), twin.ran.sort()]).toEqual([names.toSorted(), names.toSorted()]);
  });

  test("schemas go as the server wrote them, and any content can be told", async ({
    open,
    model,
  }) => {
    const chat = await open(api, kitchen);
    const { error } = await chat.say("Serve");
    expect(error).toContain("The schema of pay has oneOf at its top level");
    expect(model.complaints.splice(0)).toHaveLength(1);

    model.script([{ call: "plate_up" }], "Served.");
    const tools = { [chat.node.mcp_id]: ["plan_menu", "plate_up"] };
    await chat.say(undefined, { ...unasked, tools });

    expect(model.last.tools[0].schema).toMatchObject(menu);
    expect(model.last.results[0].text).toMatch(/audio.*kitchen:\/\/recipes\/soup.*Two soups/s);
  });

  test("images reach the model, unless it refuses them or they are off", async ({
    open,
    model,
  }) => {
    const chat = await open(api);
    model.script([{ call: "radar" }, weatherIn("Oslo")], "Clouds.");
    await chat.say("Show me");
    expect(model.last.images).toEqual([{ type: "image/png", base64: RADAR }]);

    model.script({ status: 400, message: "Invalid schema for generate_image in this revision" });
    expect(await chat.say("Draw it")).toMatchObject({ finish: "error", note: null });

    model.script({ status: 400, message: "This model does not support image input" }, "Blind.");
    const { text, note } = await chat.say("Look again");
    expect([text, note]).toEqual(["Blind.", expect.stringMatching(/image/i)]);
    expect(model.last.text).not.toContain(RADAR);

    model.script("Still blind.");
    await chat.say("And again", { settings: { images: false } });
    expect(model.last.text).not.toContain(RADAR);
  });
});

test("only tools that are selected, enabled and whitelisted run", async ({
  open,
  model,
  weather,
}) => {
  const chat = await open();
  const { mcp_id } = chat.node;
  model.script("Hello.");
  await chat.say("Hello");
  const name = offeredAs("get_weather", model.last);

  async function expectRefusal(offered: number, tools = chat.tools) {
    model.script([{ ...weatherIn("Oslo"), call: name }], "I could not.");
    const { calls } = await chat.say("Is it dry?", { tools });
    expect([calls[0].status, model.last.tools.length]).toEqual(["error", offered]);
  }
  await expectRefusal(0, {});
  await expectRefusal(1, { [mcp_id]: ["radar", "gone"], "no-such-instance": ["get_weather"] });
  const { server } = await change(chat.node, mcp_id, { tools_filter: ["radar", "pressure"] });
  await expectRefusal(2);
  await change(chat.node, mcp_id, { tools_filter: null, enabled: false });
  await expectRefusal(0);
  await change(chat.node, mcp_id, { enabled: true });
  await change(chat.node, server.id, { enabled: false }, "servers");
  await expectRefusal(0);

  expect(weather.ran).toEqual([]);
});

test("arguments on several lines reach a stdio server", async ({ open, model, shop }) => {
  const chat = await open("openai", shop.command);
  model.script([{ call: "place_order", arguments: JSON.stringify(smallOrder, null, 2) }], "Done.");

  await chat.say("Order one", unasked);

  expect(model.last.results[0].text).toContain("Ordered 1 × stapler");
});

test("a server that is down fails the call, and not the turn", async ({ open, model, weather }) => {
  const chat = await open();
  weather.close();
  model.script([weatherIn("Oslo")], "It is down.");

  const { calls, text } = await chat.say("Is it dry?");

  expect([calls[0].status, text]).toEqual(["error", "It is down."]);
  expect(model.last.results[0].text).toContain(calls[0].error);
});

test("a wrapped server is called with its client's environment", async ({
  open,
  model,
  staple,
  shop,
}) => {
  const chat = await open();
  const client = await connect({
    command: staple.standIn(shop.command),
    env: { ...staple.env, SHOP_BRANCH: "harbour" },
  });
  await client.listTools();
  const { mcps } = await chat.must("GET", "/mcps");
  await chat.discover(mcps.find(({ id }: { id: string }) => id !== chat.node.mcp_id).id);
  model.script([{ call: "describe_branch" }], "Done.");

  await chat.say("Which branch?", unasked);

  expect(model.last.results[0].text).toContain("Branch harbour");
});
