import { expect, onTestFinished, test } from "vitest";
import { FakeSource } from "./fake-source";
import type { Filter } from "./filter";
import { PAGE_ROWS } from "./paging";
import { Timeline } from "./timeline";

/** A search for pending rows among `count`, of which each page looks through a hundred. */
function search(count: number, isPending: (seq: number) => boolean) {
  const filter: Filter = { outcome: "pending" };
  const source = new FakeSource(filter);
  source.reach = 100;
  for (let seq = 1; seq <= count; seq++) {
    source.write(seq, { outcome: isPending(seq) ? "pending" : "ok" });
  }
  const timeline = new Timeline(source, filter);
  timeline.connect();
  onTestFinished(() => timeline.disconnect());
  return { source, timeline, held: () => timeline.state.stretch?.rows.map(({ seq }) => seq) };
}

test("a search goes on through empty pages, and shows each match as it is found", async () => {
  const { timeline, held } = search(400, (seq) => seq === 5 || seq === 250);
  const seen = new Set<string>();
  timeline.subscribe(() => seen.add(`${timeline.state.progress}: ${held()}`));
  await expect.poll(held).toEqual([5, 250]);
  expect([...seen]).toEqual(["0.25: ", "0.5: 250", "0.75: 250", "1: 5,250"]);
});

test("a search rests once it has a page of matches", async () => {
  const { source, timeline, held } = search(2000, () => true);
  await expect.poll(held).toHaveLength(PAGE_ROWS);
  expect(timeline.state.paging).toBe(false);
  expect(source.pagesRead).toBe(PAGE_ROWS / 100);
});

test("a search that began at a linked row reaches both ends", async () => {
  const { timeline, held } = search(900, (seq) => [5, 450, 890].includes(seq));
  timeline.open("s-450");
  await expect.poll(held).toEqual([5, 450, 890]);
  expect(timeline.state.progress).toBe(1);
});

test("a row that stops matching goes, but the open one is kept current until it closes", async () => {
  const { source, timeline, held } = search(2, () => true);
  await expect.poll(held).toEqual([1, 2]);
  timeline.open("s-2");
  source.write(1, { outcome: "ok" });
  source.write(2, { outcome: "ok" });
  await expect.poll(() => timeline.state.stretch?.rows).toMatchObject([{ seq: 2, outcome: "ok" }]);
  timeline.open(null);
  expect(held()).toEqual([]);
});
