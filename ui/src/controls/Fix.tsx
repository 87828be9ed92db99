// Staple's advice on a note or a finding.

import { Code } from "./Code";

/** The advice is worded for a terminal too, and so has its commands between backticks. */
export function Fix({ children }: { children: string }) {
  return (
    <>
      <span className="font-medium">Fix:</span>{" "}
      {children.split(/`([^`]+)`/).map((piece, index) =>
        // biome-ignore lint/suspicious/noArrayIndexKey: the pieces of a text never move.
        index % 2 === 1 ? <Code key={index}>{piece}</Code> : piece,
      )}
    </>
  );
}
