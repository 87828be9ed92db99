// Finds where a newer OpenAPI document would break a program that was written against an older one.

type Node = Record<string, unknown>;

const PROSE = ["description", "summary", "info"];

const isNode = (value: unknown): value is Node => typeof value === "object" && value !== null;

export function breaksIn(before: Node, now: Node): string[] {
  return [...missing(before, now, ""), ...newlyRequired(before, now)];
}

/** The places in `before` that `now` lacks. A list's order does not count. */
function missing(before: unknown, now: unknown, path: string): string[] {
  if (Array.isArray(before) && Array.isArray(now)) {
    const isKept = (one: unknown) => now.some((other) => missing(one, other, path).length === 0);
    return before.filter((one) => !isKept(one)).map((one) => `${path}: ${JSON.stringify(one)}`);
  }
  if (!isNode(before) || !isNode(now)) return before === now ? [] : [path];
  const keys = Object.keys(before).filter(
    (key) => !PROSE.includes(key) || path.endsWith("/properties"),
  );
  return keys.flatMap((key) => missing(before[key], now[key], `${path}/${key}`));
}

/** What a request has to have now, and did not. */
function newlyRequired(before: Node, now: Node): string[] {
  const demands = (document: Node) => {
    const { paths, components } = document as {
      paths: Record<string, Record<string, Node>>;
      components: { schemas: Record<string, Node> };
    };
    const operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(
        ([method, operation]) => [`${method} ${path}`, operation] as const,
      ),
    );
    return new Map(
      operations.map(([route, { requestBody, parameters = [] }]) => {
        const body = /schemas\/(\w+)/.exec(JSON.stringify(requestBody ?? {}))?.[1] ?? "";
        const fields = (components.schemas[body]?.required ?? []) as string[];
        const names = (parameters as Node[]).filter((one) => one.required).map((one) => one.name);
        return [route, [...fields, ...names]];
      }),
    );
  };
  const today = demands(now);
  return [...demands(before)].flatMap(([route, known]) =>
    (today.get(route) ?? [])
      .filter((name) => !known.includes(name))
      .map((name) => `${route}: ${name}`),
  );
}
