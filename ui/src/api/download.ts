// Saves what the API answered as a file. A plain link would not do, since it cannot carry the token.

/** Long enough for any browser to have begun saving the file. */
const KEPT_MS = 60_000;

export function saveFile(file: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT_MS);
}
