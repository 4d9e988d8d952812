// Release 0.1.0 counted blank text as filled. blank-text.ts says what its monitors watched.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { monitorsNamed } from "../../src/store/monitors.ts";
import { pointsSince } from "../../src/store/series.ts";
import { createWorld, every } from "../support/world.ts";
import { monitors, STOPPED_AT, tables } from "./blank-text.ts";
import { fixtureFile } from "./fixture.ts";

async function upgrade() {
  const world = await createWorld({ at: STOPPED_AT, config: { monitors } });
  await world.warehouse.sql(tables);
  mkdirSync(join(world.folder, ".tablewatch"));
  const store = new Database(join(world.folder, ".tablewatch/store.db"));
  store.exec(readFileSync(fixtureFile("0.1.0", "blank-text.sql"), "utf8"));
  const incidents = store.prepare('SELECT id FROM "Incident"').pluck().all();
  store.close();
  const { db } = (await world.open()).store;

  const run = async (day) =>
    Object.fromEntries((await world.run(`${day}T06:00Z`)).map((result) => [result.monitor, result]));
  async function history(name) {
    const [{ id, state }] = await monitorsNamed(db, [name]);
    return pointsSince(db, { monitorId: id, measure: state.progress.measure, key: '{"column":"email"}' }, 0);
  }
  const blank = (table, column, day) =>
    world.warehouse.sql(`UPDATE ${table} SET ${column} = ' ' WHERE created_at LIKE '${day}%'`);
  return { world, incidents, run, history, blank };
}

test("columns that have always had blank text stay quiet, and keep their history and incidents", async () => {
  const { world, incidents, run, history } = await upgrade();
  // What the table no longer holds is known to the store alone.
  await world.warehouse.sql("DELETE FROM learned WHERE created_at < '2026-11-15'");
  const before = await history("learned");
  expect(incidents).toHaveLength(1);

  const { failing, ...quiet } = await run("2026-12-16");
  expect(failing).toMatchObject({ status: "anomaly", incident: { id: incidents[0], state: "open" } });
  expect(Object.values(quiet).map(({ status, incident }) => [status, incident])).toEqual(Array(5).fill(["ok", null]));
  expect(quiet.learned.points.at(-1).value).toSatisfy((value) => value > 70 && value < 90);
  const after = await history("learned");
  expect(after.slice(0, -1).map(({ at, rows }) => [at, rows])).toEqual(before.map(({ at, rows }) => [at, rows]));
  expect(after.filter(({ value }) => value < 70 || value > 90)).toEqual([]);

  for (const at of every("1d", "2026-12-17", "2026-12-28")) await run(new Date(at).toISOString().slice(0, 10));
  // The release had no channel, so the webhook first hears of the incident that it left open.
  expect(world.hook.events.map(({ type, data }) => `${type} ${data.incident.id}`)).toEqual([
    `incident.opened ${incidents[0]}`,
    `incident.resolved ${incidents[0]}`,
  ]);
});

test("learned monitors catch a day of blank text from the first run on", async () => {
  const { run, blank } = await upgrade();
  for (const table of ["learned", "grouped"]) await blank(table, "email", "2026-12-15");
  expect(await run("2026-12-16")).toMatchObject({
    learned: { status: "anomaly", points: [{ value: 0 }] },
    grouped: { status: "anomaly" },
  });
});

test("a fixed limit counts blank text, except in a column where it has always been over the limit", async () => {
  const { run, blank } = await upgrade();
  await blank("fixed", "country", "2026-12-15");
  const { fixed } = await run("2026-12-16");
  expect(fixed.points).toMatchObject([
    { column: "email", status: "ok", value: 100 },
    { column: "country", status: "anomaly", value: 0 },
  ]);
  expect(fixed.notes).toEqual([expect.stringMatching(/^Blank text in email still counts as filled/)]);
});

test.each([
  [{ blank_is_missing: true }, "anomaly"],
  [{ threshold: { min: 60 } }, "ok"],
])("that column counts it too after an edit to %o", async (keys, status) => {
  const { world, run } = await upgrade();
  await run("2026-12-16");
  await world.configure({ monitors: [{ ...monitors.at(-1), ...keys }] });
  const { fixed } = await run("2026-12-17");
  expect(fixed.points.findLast(({ column }) => column === "email")).toMatchObject({
    status,
    value: expect.toSatisfy((value) => value < 90),
  });
  expect(fixed.notes).toBeUndefined();
});
