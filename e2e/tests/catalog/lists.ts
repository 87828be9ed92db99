// A server list for each client, where that client keeps it, in each way that people save one.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { temporaryFolder } from "../../harness/index.ts";

export const places = {
  "claude-desktop": "Claude/claude_desktop_config.json",
  "claude-code": ".mcp.json",
  cursor: ".cursor/mcp.json",
  vscode: ".vscode/mcp.json",
  gemini: ".gemini/settings.json",
  windsurf: ".codeium/windsurf/mcp_config.json",
  zed: ".zed/settings.json",
  codex: ".codex/config.toml",
};

export type Client = keyof typeof places;

export const clients = Object.keys(places) as Client[];

export function sampleOf(client: Client): string {
  return readFileSync(join(import.meta.dirname, "lists", client + extname(places[client])), "utf8");
}

/** Writes a list at its client's place in a new project folder, and gives the file's path. */
export function saveList(client: Client, content: string | Buffer | object = sampleOf(client)) {
  const file = join(temporaryFolder(), places[client]);
  mkdirSync(dirname(file), { recursive: true });
  const isText = typeof content === "string" || Buffer.isBuffer(content);
  writeFileSync(file, isText ? content : JSON.stringify(content, null, 2));
  return file;
}

const crlf = (text: string) => text.replaceAll("\n", "\r\n");

export const encodings: Record<string, (text: string) => Buffer> = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a byte order mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-8 with CRLF": (text) => Buffer.from(crlf(text)),
  "UTF-16 as PowerShell saves it": (text) => Buffer.from(`\ufeff${crlf(text)}`, "utf16le"),
  "big-endian UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

/** A placeholder as the clients write it: `${inside}`. */
export const variable = (inside: string) => `\${${inside}}`;
