// JSON-RPC messages and SSE events, as the text that goes on the wire.

export type Id = number | string;

export function request(id: Id, method: string, params?: object): string {
  return JSON.stringify({ jsonrpc: "2.0", id, method, params });
}

export function notification(method: string, params?: object): string {
  return JSON.stringify({ jsonrpc: "2.0", method, params });
}

export function initialize(name: string): string {
  const clientInfo = { name, version: "1.0.0" };
  return request(0, "initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
}

export function result(id: Id, result: object): string {
  return JSON.stringify({ jsonrpc: "2.0", id, result });
}

/** The answer to `initialize`. */
export const hello = result(0, {
  protocolVersion: "2025-11-25",
  capabilities: { tools: {} },
  serverInfo: { name: "by-hand", version: "1.0.0" },
});

export function toolCall(id: Id, name: string, args: object = {}): string {
  return request(id, "tools/call", { name, arguments: args });
}

export function toolResult(id: Id, text = "Done", isError = false): string {
  return result(id, { content: [{ type: "text", text }], isError });
}

export function rpcError(id: Id | null, code: number, message: string): string {
  return JSON.stringify({ jsonrpc: "2.0", id, error: { code, message } });
}

export function sse(data: string): string {
  return `event: message\ndata: ${data}\n\n`;
}

const callWith = (args: string) =>
  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":${args}}}`;

/** One-line bodies that do not survive being parsed and printed again. */
export const awkwardBodies: Record<string, Buffer> = {
  "64-bit integers": Buffer.from(callWith('{"a":9007199254740993,"b":-9223372036854775808}')),
  "spellings of numbers": Buffer.from(callWith('{"a":1.0,"b":1E+2,"c":-0,"d":1e999}')),
  "duplicate and unsorted keys": Buffer.from(callWith('{"z":1,"a":2,"z":3}')),
  "escapes and spaces": Buffer.from(` ${callWith('{ "a" :\t"\\u00e9é\\/\\ud800😀" }')} `),
  "invalid UTF-8": Buffer.from(callWith('{"a":"\xff\xfe\xc3"}'), "latin1"),
  "malformed JSON": Buffer.from('{"jsonrpc":"2.0","id":1,"method":'),
  "a byte order mark": Buffer.from(`\ufeff${callWith("{}")}`),
  "deep nesting": Buffer.from(callWith(`${"[".repeat(5_000)}${"]".repeat(5_000)}`)),
};
