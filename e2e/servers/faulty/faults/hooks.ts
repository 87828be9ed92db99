// Short ways to write the commonest kinds of fault.

import { type Incoming, type Outgoing, withHeaders } from "../listener.ts";
import { failure, type Members, type Message } from "../messages.ts";
import type { Fault } from "../setup.ts";

export type Faults = Record<string, Fault>;

/** Alters each answer, or only those to one method. A member set to `undefined` is left out. */
export function answers(
  change: (answer: Message, request: Message) => Message | false | undefined,
  method?: string,
): Fault {
  return {
    rpc: (request, correct) =>
      method === undefined || request.method === method
        ? correct().map((said) => ({ ...said, ...(!said.method && change(said, request)) }))
        : undefined,
  };
}

export function results(
  method: string | undefined,
  change: (result: Members, request: Message) => Members | false | undefined,
): Fault {
  return answers(
    ({ result }, request) => result && { result: { ...result, ...change(result, request) } },
    method,
  );
}

/** Sends one error code in place of another. */
export function recoding(from: number, to: unknown, method?: string): Fault {
  return answers(({ error }) => error?.code === from && { error: { ...error, code: to } }, method);
}

export function refusing(method: string, code: number, when = (_: Message) => true): Fault {
  return {
    rpc: (request) =>
      request.method === method && when(request) ? [failure(request, code, "No")] : undefined,
  };
}

/** Says something of its own before it answers a method. */
export function interjecting(method: string, said: Message): Fault {
  return {
    rpc: (request, correct) => (request.method === method ? [said, ...correct()] : undefined),
  };
}

export function responses(
  change: (response: Outgoing, request: Incoming) => Partial<Outgoing> | false | undefined,
): Fault {
  return {
    http: (request, correct) => {
      const response = correct();
      return { ...response, ...change(response, request) };
    },
  };
}

/** Alters a header wherever it is sent. */
export function header(name: string, change: (value: string) => string | undefined): Fault {
  return responses((response) => {
    const value = response.headers?.[name];
    return value !== undefined && withHeaders(response, { [name]: change(value) });
  });
}

/** Answers some requests before the server proper sees them. */
export function intercepting(when: (request: Incoming) => unknown, response: Outgoing): Fault {
  return { http: (request) => (when(request) ? response : undefined) };
}

/** Reads the request's headers as if they were these. */
export function assuming(headers: (request: Incoming) => Incoming["headers"]): Fault {
  return {
    http: (request, correct) => correct({ headers: { ...request.headers, ...headers(request) } }),
  };
}
