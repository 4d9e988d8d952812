// Which checks are proposed for a table, on each real engine.
import { describe, expect, test } from "vitest";
import { parseSpec } from "../../src/monitors/spec.ts";
import { timingOf } from "../../src/monitors/timing.ts";
import { proposeChecks } from "../../src/monitors/types/validity/propose.ts";
import { ruleWords } from "../../src/monitors/types/validity/wording.ts";
import { answererFor } from "../../src/runs/problems.ts";
import { office, SLACK } from "../form/support.ts";
import { engineNamed, REAL_ENGINES, shop } from "../monitors/support.ts";

async function proposalsFor(world, name, { keys = {}, hidden = "", isAsked = false } = {}) {
  const app = await world.open();
  const source = app.sources.get("warehouse");
  const spec = parseSpec({ type: "volume", name, table: name, ...keys }).value as any;
  const context = {
    ...{ table: (await source.describe([name])).get(name), tables: await source.listTables(), isAsked },
    ...{ timing: timingOf(spec), now: app.now(), hidesValues: (column) => column === hidden },
  };
  const statements: string[] = [];
  app.events.on("spent", (_, { sql }) => sql && statements.push(sql));
  const { entries, note } = await answererFor(app, "warehouse")("test", proposeChecks(spec, context, []));
  return { words: entries.map((check) => ruleWords(check).replace(/ in \w+\./, " in ")), note, statements };
}

describe.each(REAL_ENGINES)("$name", (engine) => {
  test.skipIf(!engine.isThere)("only what holds, is likely to keep holding, and may be shown", async () => {
    const { world, sql } = await shop([], { engine });
    const texts = ["status", "tier", "plan", "country", "email", "token", "notes"];
    await sql(`CREATE TABLE sales (sale_id INTEGER, sold_at ${engine.types.instant}, customer_id INTEGER, shop_id INTEGER,
      quantity INTEGER, fee INTEGER, net_amount INTEGER, ${texts.map((name) => `${name} VARCHAR(40)`).join(", ")})`);
    for (const [table, ids] of Object.entries({ customers: "(0), (1), (2)", shops: "(0)" })) {
      await sql(`CREATE TABLE ${table} (id INTEGER)`);
      await sql(`INSERT INTO ${table} VALUES ${ids}`);
    }
    const rows = Array.from({ length: 300 }, (_, id) => {
      const own = [id % 2 ? "paid" : "open", id % 99 ? "basic" : "Ada", id % 2 ? "a" : "b", id % 2 ? "DE" : "FR"];
      const values = [...own, `u${id}@example.com`, `123e4567-e89b-12d3-a456-${String(id).padStart(12, "0")}`, "none"];
      const time = engine.instant(`2027-01-${String(1 + (id % 10)).padStart(2, "0")} 12:00:00`);
      return `(${id}, ${time}, ${id % 3}, ${id % 2}, 1, ${id ? id - 2 : "NULL"}, 5, '${values.join("', '")}')`;
    });
    await sql(`INSERT INTO sales VALUES ${rows.join(", ")}`);

    const { words, note, statements } = await proposalsFor(world, "sales", { hidden: "plan" });
    expect(words.filter((one) => !one.endsWith("never NULL"))).toEqual([
      "sale_id is unique",
      "customer_id is found in customers.id",
      "status is one of open, paid",
      expect.stringMatching(/^email matches/),
      expect.stringMatching(/^token matches/),
      "quantity is at least 0",
    ]);
    expect(words).toContain("status is never NULL");
    expect(words.filter((one) => /^(fee|notes)/.test(one))).toEqual([]);
    expect(note).toBe("18 checks are proposed, which all 300 rows of the table pass.");
    expect(statements.length).toBeLessThanOrEqual(9);

    // No day has 50 rows of one status.
    const byDay = await proposalsFor(world, "sales", { keys: { time_column: "sold_at" } });
    expect(byDay.words.filter((one) => one.includes("one of"))).toEqual([]);
    const byMonth = await proposalsFor(world, "sales", { keys: { time_column: "sold_at", bucket: "4w" } });
    expect(byMonth.words).toContain("status is one of open, paid");
  });
});

test("of a large table only the newest rows are read, until a person asks", { timeout: 120_000 }, async () => {
  const { world, sql } = await shop([], { engine: engineNamed("DuckDB") });
  await sql(`CREATE TABLE big AS SELECT i AS id, TIMESTAMPTZ '2027-01-12 06:00:00Z' - to_seconds(i * 10) AS at_time,
    CASE WHEN i < 1000000 THEN 1 ELSE -1 END AS amount FROM range(1, 1100000) AS numbers(i)`);
  const recent = await proposalsFor(world, "big", { keys: { time_column: "at_time" } });
  expect(recent.note).toContain("which the 10,800 rows since 2027-01-11 00:00 UTC pass");
  expect(recent.words.slice(0, 2)).toEqual(["amount is at least 0", "id is never NULL"]);
  expect(await proposalsFor(world, "big")).toMatchObject({ words: [], note: expect.stringContaining("is large") });
  expect((await proposalsFor(world, "big", { isAsked: true })).words.slice(0, 2)).toEqual([
    "id is unique",
    "id is never NULL",
  ]);
});

test("the form proposes no values of a column that the source hides", async () => {
  const { world, form } = await office(SLACK);
  await world.warehouse
    .sql(`CREATE TABLE people AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 200)
    SELECT CAST(iif(i % 2, 'free', 'pro') AS TEXT) AS plan, CAST(iif(i % 2, 'ill', 'well') AS TEXT) AS health FROM n`);
  await world.configure({ sources: { warehouse: { url: world.warehouse.url, hide: ["people.health"] } } });
  const { text } = await form({ Type: "Validity" }, "create people");
  expect(text).toContain("plan is one of free, pro");
  expect(text).not.toMatch(/\b(ill|well)\b/);
});
