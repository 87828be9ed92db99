import { expect, test } from "vitest";
import { piecesOf } from "./pieces";

const texts = (markdown: string) => piecesOf(markdown).map(({ text }) => text.trim());

test("a blank line ends a piece, unless what follows is indented under it", () => {
  expect(texts("# Title\n\n- one\n\n  more\n\nEnd")).toEqual(["# Title", "- one\n\n  more", "End"]);
});

test("a fenced block is one piece, whether or not it has been closed", () => {
  expect(piecesOf("Run:\n```sh\nls\n\npwd\n```\n~~~\nhalf")).toEqual([
    { text: "Run:" },
    { text: "ls\n\npwd", language: "sh" },
    { text: "half", language: "" },
  ]);
});

test("only a fence as long as the opening one, and of the same marks, closes it", () => {
  expect(texts("````md\n```\n~~~~\n````x\n````\nafter")).toEqual(["```\n~~~~\n````x", "after"]);
});

test("inline code and a list item's fence stay in their prose", () => {
  const item = "1. Run\n   ```\n   ls\n\n   ```";
  expect(piecesOf(`\`\`\`a\`\`\` b\n${item}`)).toEqual([{ text: `\`\`\`a\`\`\` b\n${item}` }]);
});
