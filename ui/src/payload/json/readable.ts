// Spells a JSON text for the eye: "\u041f" becomes the letter that it stands for.

/** A surrogate pair, one code unit, or any other escape, whose backslash must not be read twice. */
const ESCAPE = /\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|\\u[\da-f]{4}|\\./gi;
const VISIBLE = /^(?![\p{ASCII}\p{Default_Ignorable_Code_Point}])[\p{L}\p{M}\p{N}\p{P}\p{S}]$/u;

/** How many characters of JSON it can take to spell one code unit. */
export const ESCAPE_LENGTH = 6;

/**
 * An escape stays if it stands for something invisible, which could hide or reorder text, or for
 * ASCII, where the escape may be the very thing that the user is looking for.
 */
export function readable(text: string): string {
  return text.replace(ESCAPE, (spelling) => {
    if (spelling.length < ESCAPE_LENGTH) {
      return spelling;
    }
    const units = spelling.split(/\\u/i).slice(1);
    const letter = String.fromCharCode(...units.map((unit) => Number.parseInt(unit, 16)));
    return VISIBLE.test(letter) ? letter : spelling;
  });
}
