// A server that answers every call at once, and a client that calls it at a steady rate.

import { once } from "node:events";
import { Agent, createServer, request, type Server } from "node:http";
import { setTimeout as pause } from "node:timers/promises";

const CONNECTIONS = 64;
const HEADERS = { "content-type": "application/json" };
const CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_price"}}';
const ANSWER = '{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"2.50"}]}}';

export async function listen(): Promise<Server> {
  const server = createServer((call, answer) => {
    call.resume().on("end", () => answer.writeHead(200, HEADERS).end(ANSWER));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

/** Returns the calls a second that it reached, which is under `rate` on a machine too slow. */
export async function callSteadily(url: string, rate: number, seconds: number): Promise<number> {
  const agent = new Agent({ keepAlive: true });
  const began = performance.now();
  const elapsed = () => (performance.now() - began) / 1000;
  let calls = 0;

  async function keepCalling() {
    while (elapsed() < seconds) {
      const early = calls++ / rate - elapsed();
      if (early > 0) await pause(early * 1000);
      const call = request(url, { method: "POST", headers: HEADERS, agent }).end(CALL);
      const [answer] = await once(call, "response");
      await once(answer.resume(), "end");
    }
  }

  await Promise.all(Array.from({ length: CONNECTIONS }, keepCalling));
  agent.destroy();
  return calls / elapsed();
}
