// Calls that differ only in form, and fixes that go only part of the way.

import { call, expect, standing, startWorkshop, test } from "./rig/calls.ts";

test("a call that worked already does not fix a problem that another call still has", async ({
  staple,
}) => {
  const server = await startWorkshop(() => "The till is shut");
  const node = await staple.up(server.url);
  const [small, large] = [await call(node, "pay", { sum: 1 }), await call(node, "pay", { sum: 9 })];

  server.fault = ({ sum }) => (sum === 9 ? "The till is shut" : undefined);
  for (const { id } of [small, large, small]) await staple.replay(id);

  expect(await standing(staple)).toEqual([expect.stringMatching(/^pay (open|regressed) 2$/)]);
});

test("a replay on another server leaves the problems of its own session in view", async ({
  staple,
}) => {
  const server = await startWorkshop(() => "The till is shut");
  const node = await staple.up(server.url);
  const failed = await call(node, "pay");

  await staple.replay(failed.id, "--on", (await startWorkshop(server.fault)).url);

  expect(await standing(staple)).toEqual(["pay open 1"]);
});

test("the form of a call's arguments changes neither its cause, its fix nor a search", async ({
  staple,
}) => {
  const server = await startWorkshop(({ city, path }) => {
    if (city) return `There is no city ${city} in the atlas`;
    return path ? `ENOENT: no such file, open '/srv/notes/${path}'` : "The till is shut";
  });
  const node = await staple.up(server.url);
  for (const city of ["Москва", "New York", "LA"]) await call(node, "weather", { city });
  for (const path of ["monday.txt", "friday.txt"]) await call(node, "open", { path });
  await call(node, "pay", { order: { sum: 1, to: "Eve" } });
  server.fault = () => undefined;
  await call(node, "pay", { order: { to: "Eve", sum: 1 } });

  expect.soft(await standing(staple)).toEqual(["open open 2", "pay fixed 1", "weather open 3"]);
  expect.soft(await staple.rows("--search", '"city": "москва"')).toHaveLength(1);
});
