// Gives what the server says in return for one message, whatever carries it.

import { serverInfo } from "./library.ts";
import {
  CODE,
  failure,
  lacksMeta,
  META,
  type Message,
  MODERN,
  notification,
  success,
  versionIn,
} from "./messages.ts";
import { checkLogLevel, legacyMethods, modernMethods, Refusal, VERSIONS } from "./methods.ts";
import type { Setup } from "./setup.ts";

export function isModern(request: Message | undefined, { eras }: Setup): boolean {
  return eras === "modern" || (eras === "both" && versionIn(request) !== undefined);
}

export function dispatch(message: Message, setup: Setup): Message[] {
  const correct = (request = message) => answer(request, setup);
  return setup.fault.rpc?.(message, correct) ?? correct();
}

function answer(request: Message, setup: Setup): Message[] {
  if (request.id === undefined || request.method === undefined) return [];
  const context = { isModern: isModern(request, setup), versions: VERSIONS[setup.eras] };
  const methods = context.isModern ? modernMethods : legacyMethods;
  try {
    const early = context.isModern && answerEarly(request, context.versions);
    if (early) return [early];
    if (!Object.hasOwn(methods, request.method)) throw new Refusal(CODE.noMethod, "No such method");
    const result = methods[request.method](request.params ?? {}, context);
    const marks = { resultType: "complete", _meta: { [META.serverInfo]: serverInfo } };
    return [success(request, context.isModern ? { ...result, ...marks } : result)];
  } catch (error) {
    if (error instanceof Refusal) return [failure(request, error.code, error.message)];
    throw error;
  }
}

/** What 2026-07-28 has a server say in place of a method's result. */
function answerEarly(request: Message, supported: string[]): Message | undefined {
  const { _meta, protocolVersion, notifications } = request.params ?? {};
  const requested = versionIn(request) ?? protocolVersion;
  if (request.method === "initialize" || (requested && requested !== MODERN)) {
    return failure(request, CODE.unsupportedVersion, "No such version", { supported, requested });
  }
  if (lacksMeta(request)) return failure(request, CODE.invalidParams, "_meta is incomplete");
  if (_meta?.[META.logLevel] !== undefined) checkLogLevel(_meta[META.logLevel]);
  if (request.method !== "subscriptions/listen") return;
  const { toolsListChanged, resourceSubscriptions } = notifications ?? {};
  return notification("notifications/subscriptions/acknowledged", {
    _meta: { [META.subscription]: request.id },
    notifications: { toolsListChanged, resourceSubscriptions },
  });
}

/** Only 2025-03-26 has batches. */
export function dispatchBatch(batch: Message[], version: unknown, setup: Setup) {
  if (version !== "2025-03-26") return failure({}, CODE.invalidRequest, "No batches");
  return batch.flatMap((message) => dispatch(message, setup));
}
