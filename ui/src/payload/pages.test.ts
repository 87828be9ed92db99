import { expect, test } from "vitest";
import { pagesOfBase64, pagesOfText, pagesOfUtf8 } from "./pages";

test("pages of text add up to the text, and split no character", () => {
  const text = `a${"😀".repeat(30_000)}`;
  const { count, read } = pagesOfText(text);
  const pages = Array.from({ length: count }, (_, page) => read(page));
  expect(pages.join("")).toBe(text);
  expect(pages.map((page) => page.isWellFormed())).toEqual([true, true, true, true]);
});

test("a hex dump has offsets, bytes and letters", () => {
  const pages = pagesOfBase64(btoa("\xff\x00 sixteen bytes!"));
  expect(pages.total).toBe(17);
  expect(pages.read(0).split("\n")).toEqual([
    "00000000  ff 00 20 73 69 78 74 65 65 6e 20 62 79 74 65 73  .. sixteen bytes",
    `00000010  21${" ".repeat(47)}!`,
  ]);
});

test("a later page of base64 reads the same as that of the bytes", () => {
  const text = "0123456789".repeat(700);
  expect(pagesOfBase64(btoa(text)).read(2)).toBe(pagesOfUtf8(text).read(2));
  expect(pagesOfUtf8(text).read(2)).toMatch(/^00001800 {2}34 35 /);
});
