// The browser's storage, and the tokens in it. A user's token serves every tab, and a guest's only
// the tab it came to.

export const TOKEN_KEY = "staple.token";

const SHARE_PREFIX = "staple.share ";

const AREAS = ["localStorage", "sessionStorage"] as const;
type Area = (typeof AREAS)[number];

export const storedToken = () => readItem("localStorage", TOKEN_KEY);

export const storeToken = (token: string) => writeItem("localStorage", TOKEN_KEY, token);

export const storedShare = (session: string) => readItem("sessionStorage", SHARE_PREFIX + session);

export const storeShare = (session: string, token: string | null) =>
  writeItem("sessionStorage", SHARE_PREFIX + session, token);

/** Drafts and the Playground's values go too, since the next person here may be someone else. */
export function forgetEverything(): void {
  try {
    localStorage.clear();
    sessionStorage.clear();
  } catch {
    // With storage blocked, nothing was kept.
  }
}

/** Leaves only the tokens, and the items whose keys begin with `prefix`. */
export function removeAllBut(prefix: string | null): void {
  const stays = (key: string): boolean =>
    key === TOKEN_KEY ||
    key.startsWith(SHARE_PREFIX) ||
    (prefix !== null && key.startsWith(prefix));
  try {
    for (const area of AREAS) {
      for (const key of Object.keys(window[area]).filter((each) => !stays(each))) {
        window[area].removeItem(key);
      }
    }
  } catch {
    // With storage blocked, nothing was kept.
  }
}

export function readItem(area: Area, key: string): string | null {
  try {
    return window[area].getItem(key);
  } catch {
    return null;
  }
}

/** With storage blocked or full, the value lasts only as long as its caller holds it. */
export function writeItem(area: Area, key: string, value: string | null): void {
  if (value === null) {
    removeItem(area, key);
    return;
  }
  try {
    window[area].setItem(key, value);
  } catch {
    // An older value must not come back in place of the one that was refused.
    removeItem(area, key);
  }
}

function removeItem(area: Area, key: string): void {
  try {
    window[area].removeItem(key);
  } catch {
    // With storage blocked, nothing was kept.
  }
}
