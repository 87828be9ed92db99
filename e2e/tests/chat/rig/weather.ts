// A weather service on the official SDK. It runs in this process, and remembers its calls.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { type CallToolResult, createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

/** One pixel, as a PNG file. */
export const RADAR =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

export const forecast = (city: string) => `It is 14 degrees and raining in ${city}.`;

const harmless = { annotations: { readOnlyHint: true } };

const say = (text: string): CallToolResult => ({ content: [{ type: "text", text }] });

export class Weather {
  url = "";
  /** Each `tools/call` that arrived, with the exact text of its request. */
  readonly calls: { tool: string; text: string }[] = [];
  /** The cities whose `get_weather` the client gave up on. */
  readonly abandoned: string[] = [];
  /** `get_weather` answers once this settles. */
  delay: (city: string) => unknown = () => {};
  /** More tools, each of which answers with its own name. */
  moreTools: string[] = [];
  readonly #handle = toNodeHandler(createMcpHandler(() => this.#create()));
  readonly #server = createServer(async (request, response) => {
    const body = await text(request);
    const message = body ? JSON.parse(body) : undefined;
    if (message?.method === "tools/call")
      this.calls.push({ tool: message.params.name, text: body });
    await this.#handle(request, response, message);
  });

  static async start(): Promise<Weather> {
    const weather = new Weather();
    // Closing idle connections would race with a client that is about to reuse one.
    weather.#server.keepAliveTimeout = 0;
    await once(weather.#server.listen(0, "127.0.0.1"), "listening");
    weather.url = `http://127.0.0.1:${(weather.#server.address() as AddressInfo).port}/mcp`;
    return weather;
  }

  /** The names of the tools that were called, in order. */
  get ran(): string[] {
    return this.calls.map(({ tool }) => tool);
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  #create(): McpServer {
    const server = new McpServer({ name: "weather", version: "1.0.0" });
    const description = "Get the current weather for a city";
    server.registerTool(
      "get_weather",
      { description, inputSchema: z.object({ city: z.string() }), ...harmless },
      async ({ city }, { mcpReq }) => {
        const giveUp = () => this.abandoned.push(city);
        mcpReq.signal.addEventListener("abort", giveUp);
        await this.delay(city);
        mcpReq.signal.removeEventListener("abort", giveUp);
        return say(forecast(city));
      },
    );
    server.registerTool("radar", harmless, () => ({
      content: [{ type: "image", mimeType: "image/png", data: RADAR }],
    }));
    server.registerTool("seed_clouds", { annotations: { destructiveHint: true } }, () =>
      say("Seeded"),
    );
    server.registerTool("read_gauge", harmless, () => ({
      ...say("The gauge is frozen"),
      isError: true,
    }));
    server.registerTool("calibrate", { annotations: { destructiveHint: false } }, () => ({
      content: [],
    }));
    server.registerTool("pressure", harmless, () => ({
      content: [],
      structuredContent: { hpa: 1013 },
    }));
    for (const name of this.moreTools) {
      server.registerTool(name, { description: name, ...harmless }, () => say(name));
    }
    return server;
  }
}
