import { describe, expect, onTestFinished, test } from "vitest";
import { FakeSource } from "./fake-source";
import type { Filter } from "./filter";
import { PAGE_ROWS } from "./paging";
import { hasNewer, hasOlder } from "./stretch";
import { CAPACITY, Timeline } from "./timeline";

function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** A connected timeline over a session that already has attempts at `recorded`. */
async function start(recorded: number[], filter: Filter = {}) {
  const source = new FakeSource(filter);
  const timeline = new Timeline(source, filter);
  const record = (seqs: number[]) => {
    for (const seq of seqs) {
      source.write(seq, { problem: filter.problems === true });
    }
  };
  const held = () => timeline.state.stretch?.rows.map(({ seq }) => seq);
  const row = (seq: number) => timeline.state.stretch?.rows.find((each) => each.seq === seq);

  record(recorded);
  timeline.connect();
  onTestFinished(() => timeline.disconnect());
  await expect.poll(held).toBeDefined();
  return { source, timeline, record, held, row };
}

describe("the live feed", () => {
  test("adds rows in order and changes them in place", async () => {
    const { source, timeline, held, row } = await start([1]);
    source.write(5, { outcome: "pending" });
    source.write(3);
    source.write(5, { outcome: "failed", problem: true });
    await expect.poll(held).toEqual([1, 3, 5]);
    expect(row(5)?.outcome).toBe("failed");
    expect(timeline.state.counts?.problems).toBe(1);
  });

  test("tells of the open row's replays, and of no others", async () => {
    const { source, timeline, held } = await start([1, 2]);
    timeline.open("s-1");
    const before = timeline.state.replayUpdates;
    source.write(3, { replay_of: "s-2" });
    source.write(4);
    await expect.poll(held).toEqual([1, 2, 3, 4]);
    expect(timeline.state.replayUpdates).toBe(before);

    source.write(5, { replay_of: "s-1", outcome: "pending" });
    await expect.poll(() => timeline.state.replayUpdates).toBe(before + 1);
    source.write(5, { outcome: "ok" });
    await expect.poll(() => timeline.state.replayUpdates).toBe(before + 2);
  });

  test("tells of a replay that it may have skipped", async () => {
    const { source, timeline } = await start([1]);
    timeline.open("s-1");
    const before = timeline.state.replayUpdates;
    source.backlog = 1;
    source.write(2, { replay_of: "s-1" });
    source.write(3);
    await expect.poll(() => timeline.state.replayUpdates).toBeGreaterThan(before);
  });

  test("keeps the members of a batch apart and in order", async () => {
    const { source, timeline } = await start([1, 2]);
    source.write(1, { part: 10 });
    source.write(1, { part: 2 });
    source.write(1, { part: 10, outcome: "ok" });
    const ids = () => timeline.state.stretch?.rows.map(({ id }) => id);
    await expect.poll(ids).toEqual(["s-1", "s-1.2", "s-1.10", "s-2"]);
  });

  test("leaves out a background row until it is a problem", async () => {
    const { source, held } = await start([]);
    source.write(1, { background: true });
    source.write(2);
    await expect.poll(held).toEqual([2]);
    source.write(1, { background: false, problem: true });
    await expect.poll(held).toEqual([1, 2]);
  });

  test("under Problems, follows rows that start and stop being one", async () => {
    const { source, timeline, held } = await start([1], { problems: true });
    source.write(2);
    source.write(3, { problem: true });
    source.write(1, { problem: false });
    await expect.poll(held).toEqual([3]);
    expect(timeline.state.counts?.problems).toBe(1);
  });

  test("counts each new row once, and no changed or background one", async () => {
    const { source, timeline, held } = await start([1]);
    source.write(2, { outcome: "pending" });
    await expect.poll(held).toEqual([1, 2]);
    source.write(2, { outcome: "ok" });
    source.write(3, { background: true });
    source.write(4);
    await expect.poll(held).toEqual([1, 2, 4]);
    expect(timeline.state.arrivals).toBe(2);
  });

  test("does not pull in a changed row from before the held ones", async () => {
    const { source, held } = await start(range(1, 1000));
    source.write(1, { problem: true });
    source.write(1001);
    await expect.poll(held).toEqual(range(1001 - PAGE_ROWS, 1001));
  });

  test("resumes after an outage with no gap and no duplicate", async () => {
    const { source, timeline, record, held } = await start([1, 2]);
    source.setRunning(false);
    await expect.poll(() => timeline.state.connectionError).not.toBeNull();
    record([3, 4]);
    source.setRunning(true);
    await expect.poll(held, { timeout: 4000 }).toEqual([1, 2, 3, 4]);
    expect(timeline.state.connectionError).toBeNull();
  });

  test("reloads the tail when it has fallen behind", async () => {
    const { source, record, held } = await start([1]);
    source.backlog = 100;
    record(range(2, 3000));
    await expect.poll(held).toEqual(range(3001 - PAGE_ROWS, 3000));
  });

  test("keeps the reader's place when it has fallen behind", async () => {
    const { source, timeline, record, held } = await start(range(1, 50));
    timeline.readAt(20);
    source.backlog = 100;
    record(range(51, 3000));
    await expect.poll(held).toEqual(range(1, 20 + PAGE_ROWS));
    expect(timeline.state).toMatchObject({ arrivals: 20 + PAGE_ROWS - 50, skips: 1 });
  });

  test("counts every row that it skipped, if it could load them all", async () => {
    const { source, timeline, record, held } = await start(range(1, 50));
    timeline.readAt(20);
    source.backlog = 100;
    record(range(51, 300));
    await expect.poll(held).toEqual(range(1, 300));
    expect(timeline.state).toMatchObject({ arrivals: 250, skips: 0 });
  });
});

describe("memory", () => {
  test("at the tail, the oldest rows are let go and can be loaded again", async () => {
    const { timeline, record, held } = await start([]);
    record(range(1, CAPACITY + 10));
    await expect.poll(held).toEqual(range(11, CAPACITY + 10));
    timeline.readAt(11);
    await timeline.loadOlder();
    expect(held()).toEqual(range(1, CAPACITY));
  });

  test("a batch is never let go in part", async () => {
    const { source, record, held } = await start([1, 2]);
    source.write(2, { part: 1 });
    record(range(3, CAPACITY + 1));
    await expect.poll(held).toEqual([2, ...range(2, CAPACITY + 1)]);
  });

  test("while the user reads, the newest are let go until they jump to the latest", async () => {
    const { timeline, record, held } = await start(range(1, 10));
    timeline.readAt(5);
    record(range(11, 2 * CAPACITY));
    await expect.poll(held).toEqual(range(1, CAPACITY));
    timeline.jumpToLatest();
    await expect.poll(held).toEqual(range(2 * CAPACITY + 1 - PAGE_ROWS, 2 * CAPACITY));
  });
});

describe("paging", () => {
  test("from a linked row reaches both ends", async () => {
    const seqs = range(1, 4000).map((index) => index * 3);
    const { timeline, held } = await start(seqs);
    timeline.open("s-3600");
    await expect.poll(held).toContain(3600);
    while (hasOlder(timeline.state.stretch)) {
      await timeline.loadOlder();
    }
    while (hasNewer(timeline.state.stretch)) {
      await timeline.loadNewer();
    }
    expect(held()).toEqual(seqs);
  });

  test("a change that overtakes a page is not lost", async () => {
    const { source, timeline, held, row } = await start(range(1, 600));
    let deliver = () => {};
    source.delivery = new Promise((resolve) => {
      deliver = resolve;
    });
    const loading = timeline.loadOlder();
    source.write(7, { outcome: "failed" });
    source.write(601);
    await expect.poll(held).toContain(601);
    deliver();
    await loading;
    expect(row(7)?.outcome).toBe("failed");
  });

  test("a page that the held rows have moved away from is dropped, to leave no gap", async () => {
    const { source, timeline, record, held } = await start(range(1, 600));
    let deliver = () => {};
    source.delivery = new Promise((resolve) => {
      deliver = resolve;
    });
    const loading = timeline.loadOlder();
    record(range(601, 1000 + CAPACITY));
    await expect.poll(held).toContain(1000 + CAPACITY);
    timeline.readAt(1001);
    deliver();
    await loading;
    expect(held()).toEqual(range(1001, 1000 + CAPACITY));
  });

  test("a failed page is reported, and can be asked for again", async () => {
    const { source, timeline, held } = await start(range(1, 600));
    source.delivery = Promise.reject(new Error("The store is locked."));
    await timeline.loadOlder();
    expect(timeline.state.pagingError?.message).toBe("The store is locked.");
    source.delivery = Promise.resolve();
    await timeline.loadOlder();
    expect(timeline.state.pagingError).toBeNull();
    expect(held()).toEqual(range(1, 600));
  });

  test("a link to a row that does not exist says so, until it does", async () => {
    const { source, timeline, held } = await start([1, 3]);
    timeline.open("s-2");
    await expect.poll(() => timeline.state.missing).toBe("s-2");
    expect(held()).toEqual([1, 3]);
    source.write(2, { background: true });
    await expect.poll(held).toEqual([1, 2, 3]);
    expect(timeline.state.missing).toBeNull();
  });
});
