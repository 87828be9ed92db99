// Reads an attempt's id: `x7k2-12`, or `x7k2-12.1` for a later member of a JSON-RPC batch.

export function parseAttemptId(id: string): { session: string; seq: number } | null {
  const [, session, seq] = /^(.+)-(\d{1,15})(?:\.\d+)?$/.exec(id) ?? [];
  return session === undefined ? null : { session, seq: Number(seq) };
}
