// The state of one call, and how each of the call's events changes that state.

import type { CallEvent } from "../../api/model";
import { Json } from "../../payload/json/value";
import { clip } from "../../payload/pieces";
import { type Execution, readExecution } from "./execution";

const MAX_LOG_LINES = 200;
const MAX_LINE_LENGTH = 2000;

export interface Call {
  /** Distinguishes this call from an earlier call of the same tool. */
  serial: number;
  /** JSON text. */
  request: string;
  /** Staple's id for the call, once the call has started. */
  id?: string;
  progress?: { done?: Json; total?: Json; message?: string };
  task?: { status?: string; message?: string };
  /** The latest lines of the server's log. */
  log: { number: number; level: string; text: string }[];
  questions: Extract<CallEvent, { type: "question" }>[];
  end?: Execution;
}

export function advance(call: Call, event: CallEvent): Call {
  switch (event.type) {
    case "started":
      return { ...call, id: event.call };
    case "notice":
      return { ...call, ...noticed(call, event.method, Json.read(event.params)) };
    case "question":
      return { ...call, questions: [...call.questions, event] };
    case "withdrawn":
      return { ...call, questions: call.questions.filter((q) => q.question !== event.question) };
    case "done":
      return { ...call, questions: [], end: readExecution(event.execution) };
    default:
      return call;
  }
}

function noticed({ log }: Call, method: string, params: Json | undefined): Partial<Call> {
  const plain = (name: string) => params?.get(name)?.plain;
  switch (method) {
    case "notifications/progress":
      return {
        progress: {
          done: params?.get("progress"),
          total: params?.get("total"),
          message: params?.get("message")?.string,
        },
      };
    case "notifications/tasks/status":
      return { task: { status: plain("status"), message: params?.get("statusMessage")?.string } };
    case "notifications/message": {
      const text = [params?.get("logger")?.string, plain("data")].filter(Boolean).join(": ");
      const line = {
        number: (log.at(-1)?.number ?? 0) + 1,
        level: plain("level") ?? "",
        text: text.length > MAX_LINE_LENGTH ? `${clip(text, MAX_LINE_LENGTH)}…` : text,
      };
      return { log: [...log.slice(1 - MAX_LOG_LINES), line] };
    }
    default:
      return {};
  }
}
