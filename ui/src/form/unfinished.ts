// Keeps what is typed into a form's boxes but is not JSON yet, and so is no part of its values.

import { createContext, useContext } from "react";
import type { Slot, UserStore } from "../kept/store";
import { parseKept, useUserStore } from "../kept/useKept";
import type { Mode } from "./ModeToggles";
import { namesASecret } from "./secret-names";

export interface Draft {
  typed: string;
  problem?: string;
  /**
   * The box's value when the draft was typed. Once that value changes, the draft is out of date.
   */
  over?: string;
}

/** The drafts, keyed by the path of their box. */
type Drafts = Record<string, Draft | undefined>;

/** The path of the whole form, and so of its JSON editor. */
export const ROOT_PATH = "";

/** The surrounding form: where its values are kept, and whether any of its fields is a secret. */
export const Form = createContext<{ slot: Slot; hasSecrets: boolean }>({
  slot: { place: "memory", key: "" },
  hasSecrets: false,
});

const beside = ({ place, key }: Slot): Slot => ({ place, key: `staple.unfinished ${key}` });

export function forgetUnfinished(store: UserStore, form: Slot): void {
  store.write(beside(form), undefined);
}

/** The mode in which the form was left with invalid text. The other would show an older value. */
export function unfinishedMode(store: UserStore, form: Slot): Mode | undefined {
  const drafts = parseKept<Drafts>(store.read(beside(form)));
  return drafts && (drafts[ROOT_PATH] ? "JSON" : "Form");
}

export function useUnfinished() {
  const store = useUserStore();
  const form = useContext(Form);
  const slot = beside(form.slot);
  const all = (): Drafts => parseKept<Drafts>(store.read(slot)) ?? {};

  function write(drafts: Drafts): void {
    const text = JSON.stringify(drafts);
    if (text !== (store.read(slot) ?? "{}")) {
      const kept = text === "{}" ? undefined : text;
      // A secret cannot be cut out of text that is not JSON, so none of that text is stored.
      const isSecret = form.hasSecrets || Object.entries(drafts).some(mayHoldSecret);
      store.writeInPart(slot, kept, isSecret ? undefined : kept);
    }
  }

  return {
    at: (path: string): Draft | undefined => all()[path],
    keep: (path: string, draft: Draft | undefined): void => write({ ...all(), [path]: draft }),
    /** Follows the removal of a list's item: its drafts go, and those of later items move up. */
    removeItem: (list: string, index: number): void => write(withoutItem(all(), list, index)),
  };
}

function mayHoldSecret([path, draft]: [string, Draft | undefined]): boolean {
  const keys = path.split("/").map((step) => `${decodeURIComponent(step)}:`);
  return draft !== undefined && [...keys, draft.typed, draft.over ?? ""].some(namesASecret);
}

export function pathTo(parent: string, step: string | number): string {
  return `${parent}/${encodeURIComponent(JSON.stringify(step))}`;
}

export function withoutItem(drafts: Drafts, list: string, removed: number): Drafts {
  const left: Drafts = {};
  for (const [path, draft] of Object.entries(drafts)) {
    const within = path.startsWith(`${list}/`) ? path.slice(list.length) : "";
    const [, index, rest] = /^\/(\d+)(.*)$/.exec(within) ?? [];
    if (index === undefined || Number(index) < removed) {
      left[path] = draft;
    } else if (Number(index) > removed) {
      left[pathTo(list, Number(index) - 1) + rest] = draft;
    }
  }
  return left;
}
