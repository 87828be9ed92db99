// Starts real MCP servers on free loopback ports.

import { pathToFileURL } from "node:url";
import {
  e2eFolder,
  nodeBinary,
  officialProgram,
  pythonBinary,
  pythonEverythingFolder,
} from "./paths.ts";
import { type Command, Program } from "./program.ts";

export type HttpTransport = "http" | "sse";

export interface Peer {
  /** Where a client connects. */
  url: string;
  stop(): Promise<void>;
  /** Kills the server, if it runs, and starts it again on the same port. */
  restart(): Promise<void>;
}

/** Starts a server that takes port 0 to mean any, and prints its origin on stderr. */
export async function startPeer(path: string, launch: (port: string) => Program): Promise<Peer> {
  const listening = /http:\/\/127\.0\.0\.1:(\d+)/;
  let program = launch("0");
  const [origin, port] = await program.printed(listening, "stderr");
  const stop = async () => {
    await program.stop("SIGKILL");
  };
  const restart = async () => {
    await stop();
    program = launch(port);
    await program.printed(listening, "stderr");
  };
  return { url: origin + path, stop, restart };
}

/** The TypeScript reference server over stdio. It speaks the legacy revisions only. */
export const everythingCommand: Command = [
  nodeBinary,
  officialProgram("server-everything"),
  "stdio",
];

/** The TypeScript reference server over Streamable HTTP or HTTP+SSE. */
export function startEverything(transport: HttpTransport = "http"): Promise<Peer> {
  const [mode, path] = transport === "http" ? ["streamableHttp", "/mcp"] : ["sse", "/sse"];
  const preload = pathToFileURL(`${e2eFolder}/harness/loopback.ts`).href;
  const command = [nodeBinary, "--import", preload, officialProgram("server-everything"), mode];
  return startPeer(path, (port) => new Program(command, { env: { PORT: port } }));
}

/** The Python SDK's conformance server, which speaks both eras over Streamable HTTP. */
export function startPythonEverything(): Promise<Peer> {
  const command = [pythonBinary, "-m", "mcp_everything_server", "--log-level", "ERROR"];
  const env = { PYTHONPATH: pythonEverythingFolder };
  return startPeer("/mcp", (port) => new Program([...command, "--port", port], { env }));
}
