// Keeps what the Playground shows in its URL, so that every view can be linked to and reloaded.

import { PLAYGROUND } from "../mcps/address";

export const LISTS = ["Tools", "Resources", "Prompts"] as const;
export type List = (typeof LISTS)[number];

const LIST_OF = {
  tool: "Tools",
  resource: "Resources",
  template: "Resources",
  prompt: "Prompts",
} as const;

/** One thing that a server offers. A resource's name is its URI, and a template's its pattern. */
export interface Selection {
  kind: keyof typeof LIST_OF;
  name: string;
}

export interface View {
  id: string;
  /** What the sidebar lists. */
  list?: List;
  selection?: Selection;
  /** A recorded call, whose arguments are to be put into the selected tool's form. */
  attempt?: string;
}

export const listOf = (selection?: Selection): List => LIST_OF[selection?.kind ?? "tool"];

export const keyOf = ({ kind, name }: Selection): string => `${kind} ${name}`;

export function viewAt(search: string): View & { list: List } {
  const query = new URLSearchParams(search);
  const kind = (Object.keys(LIST_OF) as Selection["kind"][]).find((each) => query.has(each));
  const selection = kind && { kind, name: query.get(kind) ?? "" };
  return {
    id: query.get("id") ?? "",
    list: LISTS.find((each) => each.toLowerCase() === query.get("list")) ?? listOf(selection),
    selection,
    attempt: query.get("attempt") ?? undefined,
  };
}

export function addressOfView({ id, list, selection, attempt }: View): string {
  const query = new URLSearchParams({
    id,
    ...(selection && { [selection.kind]: selection.name }),
    ...(list && list !== listOf(selection) && { list: list.toLowerCase() }),
    ...(attempt && { attempt }),
  });
  return `${PLAYGROUND}?${query}`;
}
