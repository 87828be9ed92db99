import { expect, test } from "vitest";
import { replaysOf } from "./replays";

test("each replay appears once, at its latest revision, newest first", () => {
  const first = { id: "s-5", replay_of: "s-1", revision: 2, time: "2026-01-01T10:00:00Z" };
  const pending = { id: "t-2", replay_of: "s-1", revision: 1, time: "2026-01-01T10:00:00.5Z" };
  const ended = { ...pending, revision: 2 };
  const unrelated = { ...first, id: "s-9", replay_of: "s-3" };
  expect(replaysOf("s-1", [first, pending, unrelated, ended, pending])).toEqual([ended, first]);
});

test("a replay's handshake counts only when the replay got no further", () => {
  const worked = { id: "s-2", replay_of: "s-1", supporting: true, problem: false };
  const failed = { ...worked, id: "s-9", problem: true };
  expect(replaysOf("s-1", [worked, failed])).toEqual([failed]);
});
