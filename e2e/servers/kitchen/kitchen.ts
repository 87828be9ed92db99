// The kitchen's tools, its prompt and its resources. It checks no arguments, so any can be sent.

import { once } from "node:events";
import { existsSync } from "node:fs";
import {
  type CallToolResult,
  completable,
  fromJsonSchema,
  inputRequired,
  type jsonSchemaValidator,
  McpServer,
  ResourceTemplate,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { booking, menu, payment } from "./schemas.ts";

const DISHES = ["salad", "soup", "tart"];
const MARKUP = '<img src="x" onerror="alert(1)">';

const acceptsAnything: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

export function createKitchen(recipes: number): McpServer {
  const kitchen = new McpServer(
    { name: "kitchen", version: "1.0.0" },
    { capabilities: { logging: {} } },
  );
  function echo(name: string, description: string, schema: object) {
    const inputSchema = fromJsonSchema(schema, acceptsAnything);
    kitchen.registerTool(name, { description, inputSchema }, (given) => say(given));
  }
  echo("book_table", "Reserves a table for tonight", booking);
  echo("plan_menu", "Plans what is served, and when", menu);
  echo("pay", "Settles the bill", payment);
  if (!existsSync("sold-out")) echo("daily_special", "Orders what is on the board", booking);
  kitchen.registerTool("plate_up", { description: "Serves every kind of content" }, plateUp);
  kitchen.registerTool("take_order", { description: "Asks three things at once" }, takeOrder);
  kitchen.registerTool("simmer", { description: "Gets halfway, and no further" }, simmer);
  kitchen.registerTool("flambe", { annotations: { destructiveHint: true } }, flambe);
  for (let number = 1; number <= recipes; number++) {
    echo(`recipe_${number}`, `Cooks the ${DISHES[number % 3]} on page ${number}`, menu);
  }

  const dishesLike = (start = "") => DISHES.filter((dish) => dish.startsWith(start));
  kitchen.registerPrompt(
    "review",
    { argsSchema: z.object({ dish: completable(z.string(), dishesLike) }) },
    ({ dish }) => ({
      messages: [{ role: "user", content: { type: "text", text: `Rate ${dish}` } }],
    }),
  );
  kitchen.registerResource(
    "recipe",
    new ResourceTemplate("kitchen://recipes/{dish}", {
      list: undefined,
      complete: { dish: dishesLike },
    }),
    {},
    ({ href }, { dish }) => ({ contents: [{ uri: href, text: `How to make ${dish}` }] }),
  );
  return kitchen;
}

function say(value: unknown): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }] };
}

function plateUp(): CallToolResult {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`;
  return {
    content: [
      { type: "text", text: MARKUP },
      { type: "audio", mimeType: "audio/wav", data: silence().toString("base64") },
      { type: "image", mimeType: "image/png", data: btoa("not a picture") },
      { type: "image", mimeType: "image/svg+xml", data: btoa(svg) },
      { type: "resource_link", uri: "kitchen://recipes/soup", name: "Soup of the day" },
      { type: "resource", resource: { uri: "kitchen://bill", text: "Two soups" } },
    ],
    structuredContent: { table: 4, dishes: DISHES.map((dish) => ({ dish, hot: dish === "soup" })) },
  };
}

/** One second of it, as a WAV file of 8,000 unsigned bytes. */
function silence(): Buffer {
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  return Buffer.concat([
    Buffer.from("RIFF"),
    words(8036),
    Buffer.from("WAVEfmt "),
    words(16, 0x1_0001, 8000, 8000, 0x8_0001),
    Buffer.from("data"),
    words(8000),
    Buffer.alloc(8000, 128),
  ]);
}

function takeOrder({ mcpReq: { inputResponses } }: ServerContext) {
  if (inputResponses) return say(inputResponses);
  const url = process.env.KITCHEN_URL ?? "https://example.com/pay";
  return inputRequired({
    inputRequests: {
      pay: inputRequired.elicitUrl({ message: "Pay in advance", url }),
      script: inputRequired.elicitUrl({ message: "Run this", url: "javascript:alert(1)" }),
      wine: inputRequired.createMessage({
        messages: [{ role: "user", content: { type: "text", text: "Which wine goes with soup?" } }],
        maxTokens: 20,
      }),
    },
  });
}

async function simmer({ mcpReq }: ServerContext): Promise<CallToolResult> {
  const progressToken = mcpReq._meta?.progressToken;
  await mcpReq.log("warning", "The pot is on");
  if (progressToken !== undefined) {
    const params = { progressToken, progress: 1, total: 2, message: "Bubbling" };
    await mcpReq.notify({ method: "notifications/progress", params });
  }
  await once(mcpReq.signal, "abort");
  return say("Taken off the heat");
}

function flambe(): never {
  console.error("The pan caught fire");
  process.exit(3);
}
