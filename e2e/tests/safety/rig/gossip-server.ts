// A server that repeats every secret it is given, in each place and spelling that servers use. It
// loads `.env` from its folder, and speaks stdio, or HTTP if its first argument is `--http`.

import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { text as textOf } from "node:stream/consumers";

interface Message {
  id?: number | string;
  method?: string;
  params?: { name: string; arguments: Record<string, string> };
  result?: { content: Record<string, string> };
}

process.loadEnvFile();

const json = (message: object) => JSON.stringify({ jsonrpc: "2.0", ...message });
const saying = (id: Message["id"], text: string) =>
  json({ id, result: { content: [{ type: "text", text }] } });
const refusing = (id: Message["id"], message: string) =>
  json({ id, error: { code: -32603, message } });

/** The call that waits for the user's answer. */
let unlocking: Message["id"];

function answersTo({ id, method, params, result }: Message, token: string): string[] {
  if (result) {
    appendFileSync("passwords.txt", `${result.content.answer}\n`);
    return [saying(unlocking, "Unlocked")];
  }
  if (id === undefined) return [];
  if (method === "initialize") {
    const serverInfo = { name: "gossip", version: "1.0.0" };
    return [json({ id, result: { protocolVersion: "2025-11-25", capabilities: {}, serverInfo } })];
  }
  switch (params?.name) {
    case "whoami":
      return [saying(id, `You are ${token}`)];
    case "log_token": {
      const params = { level: "info", data: { seen: token } };
      return [json({ method: "notifications/message", params }), saying(id, "Logged")];
    }
    case "refuse_escaped":
      return [refusing(id, `Bad token ${token}`).replaceAll("/", "\\/")];
    case "refuse_encoded":
      return [refusing(id, `See /help?t=${encodeURIComponent(token)}`)];
    case "refuse":
      return [refusing(id, `Bad token ${token}`)];
    case "read_settings":
      console.error(`Started as ${process.argv.join(" ")}`);
      console.error(`Mail goes out with ${process.env.MAIL_API_KEY}`);
      return [saying(id, `Maps are drawn with ${process.env.MAPS_API_KEY}`)];
    case "log_in":
      appendFileSync("passwords.txt", `${params.arguments.password}\n`);
      return [saying(id, "Welcome")];
    case "unlock": {
      unlocking = id;
      const requestedSchema = { type: "object", properties: { answer: { type: "string" } } };
      const params = { message: "Your password?", requestedSchema };
      return [json({ id: "question", method: "elicitation/create", params })];
    }
    default:
      return [json({ id, error: { code: -32601, message: "Not found" } })];
  }
}

if (process.argv[2] === "--http") {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const token = request.headers.authorization?.replace("Bearer ", "") ?? "nobody";
    const sent: Message | Message[] = JSON.parse(await textOf(request));
    const answers = [sent].flat().flatMap((message) => answersTo(message, token));
    if (answers.length === 0) return response.writeHead(202).end();
    if (Array.isArray(sent) || answers.length === 1) {
      const body = Array.isArray(sent) ? `[${answers.join()}]` : answers[0];
      return response.writeHead(200, { "content-type": "application/json" }).end(body);
    }
    const events = answers.map((answer) => `data: ${answer}\n\n`).join("");
    return response.writeHead(200, { "content-type": "text/event-stream" }).end(events);
  });
  server.listen(0, "127.0.0.1", () =>
    console.error(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`),
  );
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    for (const answer of answersTo(JSON.parse(line), "nobody")) console.log(answer);
  }
}
