// Writes counts, durations and sizes the way the pages show them.

const numbers = new Intl.NumberFormat("en");

export function formatNumber(value: number): string {
  return numbers.format(value);
}

/** "1 problem", "1,200 problems". */
export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** Keeps only the digits that matter at that scale: "0.4ms", "62ms", "1.25s", "2m 05s". */
export function formatDuration(milliseconds: number): string {
  if (milliseconds < 9.95) {
    return `${milliseconds.toFixed(1)}ms`;
  }
  if (milliseconds < 999.5) {
    return `${Math.round(milliseconds)}ms`;
  }
  if (milliseconds < 59_995) {
    return `${(milliseconds / 1000).toFixed(2)}s`;
  }
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}m ${String(seconds % 60).padStart(2, "0")}s`;
}
