// The server's methods, as the specification has them in each era.

import * as library from "./library.ts";
import { CODE, LEGACY, type Members, MODERN, type Params } from "./messages.ts";

/** Thrown by a method to answer with an error. */
export class Refusal extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

type Method = (params: Params, context: { isModern: boolean; versions: string[] }) => Members;

const LOG_LEVELS = "debug info notice warning error critical alert emergency".split(" ");

export function checkLogLevel(level: unknown): void {
  if (!LOG_LEVELS.includes(String(level))) throw new Refusal(CODE.invalidParams, "No such level");
}

/** Nothing in the library ever changes, nor differs between callers. */
const cacheable = (isModern: boolean) => (isModern ? { ttlMs: 60_000, cacheScope: "public" } : {});

function paged(key: string, items: Members[]): Method {
  return ({ cursor }, { isModern }) => {
    const start = cursor === undefined ? 0 : items.findIndex(({ name }) => name === cursor);
    if (start < 0) throw new Refusal(CODE.invalidParams, "No such cursor");
    const end = start + library.PAGE_SIZE;
    return { [key]: items.slice(start, end), nextCursor: items[end]?.name, ...cacheable(isModern) };
  };
}

function expectAmong(items: Members[], name?: string): void {
  if (items.some((item) => item.name === name || item.uriTemplate === name)) return;
  throw new Refusal(CODE.invalidParams, `There is no ${name}`);
}

function expectResource(uri: string | undefined, isModern: boolean): void {
  if (library.resources.some((resource) => resource.uri === uri)) return;
  throw new Refusal(isModern ? CODE.invalidParams : CODE.noResource, "Resource not found");
}

const inBothEras: Record<string, Method> = {
  "tools/list": paged("tools", library.tools),
  "prompts/list": paged("prompts", library.prompts),
  "resources/list": paged("resources", library.resources),
  "resources/templates/list": paged("resourceTemplates", library.resourceTemplates),
  "tools/call": ({ name }) => {
    expectAmong(library.tools, name);
    return { content: [{ type: "text", text: "{}" }], structuredContent: {} };
  },
  "prompts/get": ({ name }) => {
    expectAmong(library.prompts, name);
    return { messages: [{ role: "user", content: { type: "text", text: "What should I read?" } }] };
  },
  "resources/read": ({ uri }, { isModern }) => {
    expectResource(uri, isModern);
    return { contents: [{ uri, text: "Be quiet." }], ...cacheable(isModern) };
  },
  "completion/complete": ({ ref }) => {
    expectAmong([...library.prompts, ...library.resourceTemplates], ref?.name ?? ref?.uri);
    return { completion: { values: [] } };
  },
};

export const legacyMethods: Record<string, Method> = {
  ...inBothEras,
  initialize: ({ protocolVersion }) => ({
    protocolVersion: LEGACY.find((version) => version === protocolVersion) ?? LEGACY[0],
    capabilities: library.capabilities,
    serverInfo: library.serverInfo,
  }),
  ping: () => ({}),
  "logging/setLevel": ({ level }) => {
    checkLogLevel(level);
    return {};
  },
  "resources/subscribe": ({ uri }) => {
    expectResource(uri, false);
    return {};
  },
  "resources/unsubscribe": () => ({}),
};

export const modernMethods: Record<string, Method> = {
  ...inBothEras,
  "server/discover": (_, { versions }) => ({
    supportedVersions: versions,
    capabilities: library.capabilities,
    ...cacheable(true),
  }),
};

export const VERSIONS = { both: [MODERN, ...LEGACY], legacy: LEGACY, modern: [MODERN] };
