// Cuts Markdown that is still arriving into pieces, so that a token changes only the last of them.

export interface Piece {
  text: string;
  /** Set for a fenced block, whose text is its code and needs no parsing. */
  language?: string;
}

const OPENING_FENCE = /^( *)(`{3,}(?!.*`)|~{3,})\s*(\S*)/;

export function piecesOf(markdown: string): Piece[] {
  const pieces: Piece[] = [];
  let lines: string[] = [];
  /** An indented fence may belong to a list item, so it has no language and stays in its prose. */
  let fence: { marks: string; language?: string } | undefined;

  function cut(language?: string) {
    const text = lines.join("\n");
    if (language !== undefined || text.trim() !== "") {
      pieces.push({ text, language });
    }
    lines = [];
  }

  for (const line of markdown.split(/\r?\n/)) {
    if (fence) {
      const closes = line.trim().startsWith(fence.marks) && /^\s*(`+|~+)\s*$/.test(line);
      if (closes && fence.language !== undefined) {
        cut(fence.language);
      } else {
        lines.push(line);
      }
      fence = closes ? undefined : fence;
      continue;
    }
    const [, indent, marks, language] = OPENING_FENCE.exec(line) ?? [];
    const opensPiece = marks !== undefined && indent === "";
    if (opensPiece || (lines.at(-1)?.trim() === "" && /^\S/.test(line))) {
      cut();
    }
    if (!opensPiece) {
      lines.push(line);
    }
    fence = marks ? { marks, language: opensPiece ? language : undefined } : undefined;
  }
  cut(fence?.language);
  return pieces;
}
