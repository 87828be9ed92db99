// A scripted server with passwords in its schemas, which can tell its callers apart by their tokens.

import type { Page } from "playwright-core";
import { hello, result, rpcError, startUpstream } from "../catalog/rig.ts";

const text = { type: "string" };

const TOOLS = [
  {
    name: "log_in",
    inputSchema: {
      type: "object",
      properties: {
        user: text,
        password: text,
        pin: { type: "string", format: "password" },
        note: text,
      },
    },
  },
  { name: "balance", annotations: { readOnlyHint: true }, inputSchema: { type: "object" } },
  { name: "transfer", annotations: { readOnlyHint: false }, inputSchema: { type: "object" } },
];

const PROMPTS = [{ name: "statement", arguments: [{ name: "month" }, { name: "api_key" }] }];

const RESULTS: Record<string, object> = {
  initialize: { ...JSON.parse(hello).result, capabilities: { tools: {}, prompts: {} } },
  "tools/list": { tools: TOOLS },
  "prompts/list": { prompts: PROMPTS },
  "prompts/get": { messages: [] },
  "tools/call": { content: [{ type: "text", text: "Done." }] },
};

export interface BankRequest {
  method: string;
  token: string | undefined;
  arguments: unknown;
}

/** An unsigned JWT, of which Staple reads only the subject. */
export function tokenOf(subject: string): string {
  const part = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
  return `${part({ alg: "none" })}.${part({ sub: subject })}.unsigned`;
}

/** The probe also sends bodies that are not JSON. */
function messageIn(body: Buffer) {
  try {
    return JSON.parse(body.toString()) ?? {};
  } catch {
    return {};
  }
}

/** With `tokens`, it answers 401 to a request that has none of them. */
export async function startBank(tokens?: string[]) {
  const requests: BankRequest[] = [];
  const { url } = await startUpstream((exchange) => {
    const { id, method, params } = messageIn(exchange.body);
    const token = exchange.request.headers.authorization?.replace("Bearer ", "");
    requests.push({ method, token, arguments: params?.arguments });
    if (tokens && !tokens.includes(token ?? "")) exchange.answer("", 401);
    else if (exchange.request.method !== "POST") exchange.answer("", 405);
    else if (id === undefined) exchange.answer("", 202);
    else if (method in RESULTS) exchange.answer(result(id, RESULTS[method]));
    else exchange.answer(rpcError(id, -32601, "Method not found"));
  });
  const received = (method: string) => requests.filter((request) => request.method === method);
  return { url, received };
}

/** All that the page's origin has in the browser's storage. */
export const storageOf = (page: Page) =>
  page.evaluate<string>("JSON.stringify([localStorage, sessionStorage])");
