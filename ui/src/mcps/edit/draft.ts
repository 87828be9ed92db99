// What the user has changed on the edit page, and the request that saves just that.
//
// A draft holds only what was touched. So the page can follow changes made elsewhere, and a secret,
// which it knows only redacted, is never sent back.

import type { Mcp, McpChanges } from "../../api/model";
import { type Limits, numberProblem } from "../../controls/number";

/** A header or a variable. */
export interface Pair {
  key: string;
  name: string;
  /** What the user typed. */
  value: string;
  /** The stored value as the API shows it, or null in a new pair. */
  stored: string | null;
}

export type OAuthField = keyof NonNullable<McpChanges["oauth"]>;

export interface Draft extends Partial<Pick<Mcp, "name" | "slug" | "enabled" | "auth">> {
  revision?: Mcp["revision"];
  tools_filter?: Mcp["tools_filter"];
  tools_excluded?: Mcp["tools_excluded"];
  headers?: Pair[];
  variables?: Pair[];
  /** One root per line. */
  roots?: string;
  oauth?: Partial<Record<OAuthField, string>>;
}

/** What each part of the page is given. */
export interface Editing {
  mcp: Mcp;
  draft: Draft;
  edit: (changes: Draft) => void;
  /** Saves the draft, if there is one, and says whether all is saved. */
  save: () => Promise<boolean>;
}

export function storedPairs(pairs: Mcp["headers"]): Pair[] {
  return pairs.map(({ name, value }, index) => ({
    key: `stored ${index}`,
    name,
    value: "",
    stored: value,
  }));
}

export const PORT_LIMITS: Limits = { min: 1, max: 65_535, whole: true };

/** Why the draft cannot be saved. The form cannot tell while the box in question is folded away. */
export function problemIn({ oauth }: Draft): string | undefined {
  const problem = numberProblem(oauth?.callback_port ?? "", PORT_LIMITS);
  return problem && `Callback port of the OAuth client: ${problem}`;
}

export function changesIn({ headers, variables, roots, oauth, ...plain }: Draft): McpChanges {
  return {
    ...plain,
    headers: headers && valuesIn(headers),
    variables: variables && valuesIn(variables),
    roots: roots?.split("\n").flatMap((line) => line.trim() || []),
    oauth: oauth && {
      ...oauth,
      callback_port: oauth.callback_port === undefined ? undefined : Number(oauth.callback_port),
    },
  };
}

/** The edits that were made while `saved` was being saved, and so are still unsaved. */
export function without(draft: Draft, saved: Draft): Draft {
  return Object.fromEntries(
    Object.entries(draft).filter(([field, value]) => saved[field as keyof Draft] !== value),
  );
}

function valuesIn(pairs: Pair[]) {
  return pairs
    .filter(({ name, value }) => name.trim() !== "" || value !== "")
    .map(({ name, value, stored }) => ({
      name: name.trim(),
      value: stored !== null && value === "" ? null : value,
    }));
}
