// The API calls that start, answer and cancel a request to a server.

import { api } from "../../api/client";
import { readEvents } from "../../api/event-stream";
import { exactBody } from "../../api/exact";
import { dataOf, successOf } from "../../api/failure";
import type { CallEvent } from "../../api/model";
import { objectOf, quote } from "../../payload/json/value";
import { answerBody } from "../../questions/answer";
import type { Answer } from "../../questions/Frame";
import { type Execution, readExecution } from "./execution";

/** `params` is JSON text. Without a `caller`, the request uses the MCP's own credentials. */
export type Request = { params: string; timeoutMs?: number; caller?: string } & (
  | { tool: string; task?: boolean }
  | { method: string }
);

/** What the Request tab shows. */
export function describeRequest(request: Request): string {
  const target =
    "tool" in request ? { tool: quote(request.tool) } : { method: quote(request.method) };
  const caller = request.caller && quote(request.caller);
  return objectOf(Object.entries({ ...target, params: request.params, caller }));
}

/** Sends a request, and yields all that happens until it is done. Aborting cancels it. */
export async function* follow(
  id: string,
  request: Request,
  signal: AbortSignal,
): AsyncGenerator<CallEvent> {
  const options = {
    ...bodyOf(request),
    headers: { Accept: "text/event-stream" },
    parseAs: "stream" as const,
    signal,
  };
  const stream = await dataOf(
    "tool" in request
      ? api.POST("/api/v1/mcps/{id}/tools/{tool}/execute", {
          params: { path: { id, tool: request.tool } },
          ...options,
        })
      : api.POST("/api/v1/mcps/{id}/requests", { params: { path: { id } }, ...options }),
  );
  for await (const data of readEvents(stream, () => {})) {
    // An event carries each payload as a string, so nothing in it can be rounded.
    yield JSON.parse(data);
  }
}

/** Sends a request and returns only its answer, with no progress or questions. */
export async function ask(
  id: string,
  request: Request & { method: string },
  signal: AbortSignal,
): Promise<Execution> {
  const call = api.POST("/api/v1/mcps/{id}/requests", {
    params: { path: { id } },
    ...bodyOf(request),
    parseAs: "text",
    signal,
  });
  return readExecution(await dataOf(call));
}

export function postAnswer(id: string, call: string, question: string, answer: Answer) {
  return successOf(
    api.POST("/api/v1/mcps/{id}/calls/{call}/answers", {
      params: { path: { id, call } },
      ...answerBody(question, answer),
    }),
  );
}

export function postCancel(id: string, call: string) {
  return successOf(
    api.POST("/api/v1/mcps/{id}/calls/{call}/cancel", { params: { path: { id, call } } }),
  );
}

function bodyOf(request: Request) {
  const own =
    "tool" in request ? { task: request.task?.toString() } : { method: quote(request.method) };
  const members = {
    ...own,
    params: request.params,
    timeout_ms: request.timeoutMs?.toString(),
    caller: request.caller && quote(request.caller),
  };
  return exactBody(objectOf(Object.entries(members)));
}
