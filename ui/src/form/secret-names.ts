// Tells from a name whether its value is a password or another secret.

const SECRET =
  /(?:^pass|password|passphrase|passwd|secret|token|credential|authorization|(?:access|api|auth|encryption|master|private|secret|signing)key)$/;

/** Names of tokens that are not secret, such as page cursors and request ids. */
const PUBLIC =
  /(?:cancellation|continuation|cursor|idempotency|next|page|pagination|progress|sync)token$/;

/** As in `password_again` and `password2`. */
const REPEAT = /(?:again|confirm|confirmation|new|old|repeat|\d+)$/;

/** The end of a key, whose quotes may be wrong or missing. */
const KEY = /([\w -]{1,40})["']?\s{0,8}:/g;

export function isSecretName(name: string): boolean {
  const letters = name
    .toLowerCase()
    .replace(/[^a-z\d]/g, "")
    .replace(REPEAT, "");
  return SECRET.test(letters) && !PUBLIC.test(letters);
}

/** Whether a text, which need not be valid JSON yet, has a secret's name as a key. */
export function namesASecret(text: string): boolean {
  return Array.from(text.matchAll(KEY)).some(([, name = ""]) => isSecretName(name));
}
