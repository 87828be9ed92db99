// Sends a body that is already JSON text, which the typed client would write out a second time.

/** Spread the result into the options of an API call. */
export function exactBody(text: string) {
  return { body: text as never, bodySerializer: () => text };
}
