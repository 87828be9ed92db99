// Sends a body that is already JSON text, which the typed client would write out a second time.

/** Spread into a call's options. */
export function exactBody(text: string) {
  return { body: text as never, bodySerializer: () => text };
}
