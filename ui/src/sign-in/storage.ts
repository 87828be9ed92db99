// Where the browser keeps tokens. A user's serves every tab, and a guest's only the tab it came to.

export const TOKEN_KEY = "staple.token";

const shareKey = (session: string) => `staple.share ${session}`;

type Area = "localStorage" | "sessionStorage";

export const storedToken = () => read("localStorage", TOKEN_KEY);

export const storeToken = (token: string) => write("localStorage", TOKEN_KEY, token);

export const storedShare = (session: string) => read("sessionStorage", shareKey(session));

export const storeShare = (session: string, token: string | null) =>
  write("sessionStorage", shareKey(session), token);

/** Drafts and the Playground's values go too, since the next person here may be someone else. */
export function forgetEverything(): void {
  try {
    localStorage.clear();
    sessionStorage.clear();
  } catch {
    // With storage blocked, nothing was kept.
  }
}

function read(area: Area, key: string): string | null {
  try {
    return window[area].getItem(key);
  } catch {
    return null;
  }
}

function write(area: Area, key: string, value: string | null): void {
  try {
    if (value === null) {
      window[area].removeItem(key);
    } else {
      window[area].setItem(key, value);
    }
  } catch {
    // With storage blocked, a token lasts as long as the page.
  }
}
