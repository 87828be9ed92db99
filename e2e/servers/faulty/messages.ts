// JSON-RPC messages, and the names and codes that MCP gives their parts.

export type Members = Record<string, unknown>;

export interface Params {
  _meta?: Members;
  name?: string;
  uri?: string;
  cursor?: string;
  level?: string;
  protocolVersion?: string;
  arguments?: Members;
  ref?: { name?: string; uri?: string };
  notifications?: Members;
  [other: string]: unknown;
}

export interface Message {
  jsonrpc?: string;
  id?: string | number | null;
  method?: string;
  params?: Params;
  result?: Members;
  error?: { code?: unknown; message?: string; data?: unknown } | null;
}

export const MODERN = "2026-07-28";
/** The revisions that open with `initialize`, the newest first. */
export const LEGACY = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

export const META = {
  version: "io.modelcontextprotocol/protocolVersion",
  capabilities: "io.modelcontextprotocol/clientCapabilities",
  logLevel: "io.modelcontextprotocol/logLevel",
  serverInfo: "io.modelcontextprotocol/serverInfo",
  subscription: "io.modelcontextprotocol/subscriptionId",
};

export const CODE = {
  parse: -32700,
  invalidRequest: -32600,
  noMethod: -32601,
  invalidParams: -32602,
  internal: -32603,
  noResource: -32002,
  headerMismatch: -32020,
  unsupportedVersion: -32022,
};

export function success({ id }: Message, result: Members): Message {
  return { jsonrpc: "2.0", id, result };
}

export function failure({ id }: Message, code: number, message: string, data?: unknown): Message {
  return { jsonrpc: "2.0", id, error: { code, message, data } };
}

export function notification(method: string, params: Params): Message {
  return { jsonrpc: "2.0", method, params };
}

export const parseError = failure({}, CODE.parse, "Parse error");

/** Gives nothing for a text that is not a JSON object or a batch of them. */
export function parse(text: string): Message | Message[] | undefined {
  try {
    const parsed = JSON.parse(text);
    return [parsed].flat().every((one) => one && typeof one === "object") ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** The version that a request names in its `_meta`, as those of 2026-07-28 do. */
export function versionIn(request?: Message): unknown {
  return request?.params?._meta?.[META.version];
}

export function lacksMeta(request: Message): boolean {
  return !versionIn(request) || !request.params?._meta?.[META.capabilities];
}
