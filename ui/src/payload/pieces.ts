// Cuts long text into pieces that are small enough to draw.

/** Pieces of at most `limit` characters, which end with a line where one ends near enough. */
export function piecesOf(text: string, limit: number): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    let piece = clip(text.slice(start), limit);
    const lineEnd = piece.lastIndexOf("\n") + 1;
    if (start + piece.length < text.length && lineEnd > limit / 2) {
      piece = piece.slice(0, lineEnd);
    }
    pieces.push(piece);
    start += piece.length;
  }
  return pieces;
}

/** The first `limit` characters, or one fewer where that would split a surrogate pair. */
export function clip(text: string, limit: number): string {
  const splitsPair = (text.codePointAt(limit - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? limit - 1 : limit);
}
