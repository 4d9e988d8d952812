// Rows whose partition is far from their row time.
import { describe, expect, test } from "vitest";
import { postgresUrl } from "../support/servers.ts";
import { every } from "../support/world.ts";
import { engineNamed, REAL_ENGINES, shop } from "./support.ts";

const SPEC = { type: "volume", table: "t", time_column: "happened", partition_column: "loaded", threshold: { min: 1 } };

describe.each(REAL_ENGINES.filter(({ isThere }) => isThere))("on $name", (engine) => {
  async function partitioned(type = "DATE") {
    const made = await shop({ ...SPEC, offset: "4d" }, { engine });
    await made.sql(`CREATE TABLE t (happened ${engine.types.timestamp}, loaded ${type})`);
    const add = (loaded) => made.sql(`INSERT INTO t VALUES ('2027-01-07 12:00:00', ${loaded && `'${loaded}'`})`);
    await add("2027-01-07");
    return { ...made, add };
  }

  test.each(["DATE", engine.types.timestamp])(
    "rows that are days from their %s partition, or in none, are counted",
    async (type) => {
      const { add, run } = await partitioned(type);
      await add("2027-01-02");
      await add(null);
      expect((await run()).points).toMatchObject([{ value: 3 }]);
      await add("2027-01-12");
      const result = await run("2027-01-12T07:00Z");
      expect([result.points[0].value, result.notes]).toEqual([4, undefined]);
    },
  );

  test("rows that are further are said not to be, in every run", async () => {
    const { add, run } = await partitioned();
    await add("2026-11-20");
    for (const at of ["06:00", "07:00"])
      expect((await run(`2027-01-12T${at}Z`)).notes).toEqual([
        expect.stringMatching(/loaded is 47.*cannot be counted/),
      ]);
  });
});

test.skipIf(!postgresUrl)("a routine run still reads only the newest partitions", async () => {
  const { sql, run, statements } = await shop(SPEC, { engine: engineNamed("PostgreSQL") });
  const dayOf = (at) => new Date(at).toISOString().slice(0, 10);
  const partitions = every("1d", "2026-12-20", "2027-01-13").map(
    (at) =>
      `CREATE TABLE "p${dayOf(at)}" PARTITION OF t FOR VALUES IN ('${dayOf(at)}'); INSERT INTO t VALUES ('${dayOf(at)} 01:00', '${dayOf(at)}');`,
  );
  await sql(`CREATE TABLE t (happened timestamp, loaded date) PARTITION BY LIST (loaded); ${partitions.join("")}`);
  await run();
  await run("2027-01-12T12:00Z");
  const plans = await Promise.all(statements.map((statement) => sql(`EXPLAIN ${statement}`)));
  expect(
    JSON.stringify(plans)
      .match(/(?<=p)20\d\d-\d\d-\d\d/g)
      ?.sort()[0],
  ).toBe("2027-01-10");
});
