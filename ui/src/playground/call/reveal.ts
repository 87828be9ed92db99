// Brings a call into view as it appears, which on a narrow screen is below a long form.

export function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}
