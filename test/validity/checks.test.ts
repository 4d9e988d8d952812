// Each kind of check, from YAML, through the whole product on each real engine.
import { describe, expect, test } from "vitest";
import { parseSpec } from "../../src/monitors/spec.ts";
import { daily, REAL_ENGINES, shop } from "../monitors/support.ts";

const valuesOf = ({ points }) => points.map(({ column, value }) => [column, value]);

const CHECKS = [
  { column: "country", in: ["DE", "FR"] },
  { column: "EMAIL", not_null: true },
  { name: "address", column: "email", matches: "^[^@]+@[a-z]+[.]com$" },
  { column: "amount", min: 0, max: 100 },
  { column: "created_at", min: "2026-01-01" },
  { name: "key", unique: ["id"] },
  { name: "customer", column: "country", references: "countries.code" },
  { name: "cheap-in-france", holds: "amount < 50", where: "country = 'FR'" },
  { name: "orphans", query: "SELECT id, email FROM orders WHERE id = 9999;" },
];

describe.each(REAL_ENGINES)("$name", (engine) => {
  describe.skipIf(!engine.isThere)("validity", () => {
    test.each([[undefined], ["created_at"]])(
      "finds each fault and its repair, with row time %s",
      async (time_column) => {
        const { insert, sql, run, statements } = await shop(
          { type: "validity", time_column, checks: CHECKS },
          { engine },
        );
        await sql("CREATE TABLE countries (code VARCHAR(40))");
        await sql("INSERT INTO countries VALUES ('DE'), ('FR'), (NULL)");
        await insert(daily("2027-01-01", "2027-01-12", 10));
        const clean = await run();
        expect([clean.status, clean.points.map(({ value }) => value)]).toEqual(["ok", Array(9).fill(0)]);
        const scans = statements.filter((text) => !/tw_rows/.test(text));
        expect(scans).toHaveLength(1);

        const at = "2027-01-11T20:00Z";
        await insert([
          { at, id: 1, country: "XX", email: null, amount: -1 },
          { at, id: 9999, country: "FR", email: "nobody", amount: 100 },
          { at, id: 1, country: null, amount: null },
        ]);
        const flagged = await run("2027-01-12T07:00Z");
        expect(valuesOf(flagged)).toEqual([
          ["country", 1],
          ["EMAIL", 1],
          ["address", 1],
          ["amount", 1],
          ["created_at", 0],
          ["key", 2],
          ["customer", 1],
          ["cheap-in-france", 1],
          ["orphans", 1],
        ]);

        await sql(`DELETE FROM orders WHERE created_at > ${engine.instant("2027-01-11 19:00:00")}`);
        expect(await run("2027-01-12T08:00Z")).toMatchObject({ status: "ok", incident: { state: "resolved" } });
      },
    );

    test("a check that cannot run fails alone, and names its cause", async () => {
      const checks = [
        { column: "emial", not_null: true },
        { name: "bad-sql", holds: "no_such_column > 0" },
        { column: "amount", max: 5 },
        { column: "id", references: "nowhere.id" },
        { name: "writes", query: "DELETE FROM orders" },
      ];
      const { insert, run } = await shop({ type: "validity", checks }, { engine });
      await insert(daily("2027-01-11", "2027-01-12", 3));
      const { status, points, incident } = await run();
      expect([status, incident.state]).toEqual(["error", "open"]);
      expect(points.map(({ status, detail }) => `${status}: ${detail}`)).toEqual([
        "anomaly: 3 of 3 rows have `amount` above 5.",
        expect.stringMatching(/^error: Table \S*orders has no column "emial"/),
        expect.stringMatching(/^error: .*no_such_column/),
        "error: Table nowhere does not exist, or this account cannot see it.",
        expect.stringMatching(/^error: The query is not a SELECT/),
      ]);
    });
  });
});

test("a check says what fails, in how many rows, and what it tolerates", async () => {
  const checks = [
    { column: "country", in: ["DE", "FR"], tolerate: 2, description: "Billing knows only these." },
    { name: "key", column: "id", unique: true, tolerate: "0.1%", warn_above: 0 },
    { column: "amount", above: 0, where: "country = 'XX'" },
  ];
  const { insert, run } = await shop({ type: "validity", checks });
  await insert(daily("2027-01-11", "2027-01-12", 1197));
  await insert([1, 2000, 2001].map((id) => ({ at: null, id, country: "XX", amount: id - 1 })));
  expect((await run()).points.map(({ detail }) => detail)).toEqual([
    "3 of 1,200 rows have `country` other than `DE`, `FR`. It tolerates 2 rows. Billing knows only these.",
    "Check `key`: 1 of 1,200 rows repeats another row's `id`. It warns of any, and fails above 0.1%.",
    "1 of 3 rows where `country = 'XX'` has `amount` at or below 0.",
  ]);
});

test.each([
  [29, "ok"],
  [30, "anomaly"],
])("with 29 percent tolerated, %i of 100 rows are %s", async (bad, status) => {
  const { insert, run } = await shop({
    type: "validity",
    checks: [{ column: "email", not_null: true, tolerate: "29 %" }],
  });
  await insert([
    ...daily("2027-01-11", "2027-01-12", 100 - bad),
    ...daily("2027-01-11", "2027-01-12", bad, { email: null }),
  ]);
  expect((await run()).status).toBe(status);
});

test("an incident is as severe as the worst check that still fails", async () => {
  const checks = [
    { column: "email", not_null: true, warn_above: 0, tolerate: 2 },
    { column: "amount", min: 0, severity: "critical" },
  ];
  const { insert, sql, run, world } = await shop({ type: "validity", severity: "high", checks });
  const severityAfter = async (hour) => {
    await run(`2027-01-12T${hour}:00Z`);
    return world.hook.events.at(-1).data.severity;
  };
  await insert([{ at: null, email: null }]);
  expect(await severityAfter("07")).toBe("low");
  await insert([1, 2].map(() => ({ at: null, email: null })));
  expect(await severityAfter("08")).toBe("high");
  await insert([{ at: null, amount: -1 }]);
  expect(await severityAfter("09")).toBe("critical");
  expect(world.hook.events.at(-1).data.summary).toContain("amount below 0");
  await sql("UPDATE orders SET amount = 1, email = 'a'");
  await run("2027-01-12T10:00Z");
  expect(world.hook.types().at(-1)).toBe("incident.resolved");
});

test("a table with no rows is never valid, and one that loses them repairs nothing", async () => {
  const { insert, sql, run } = await shop({ type: "validity", checks: [{ column: "email", not_null: true }] });
  expect((await run()).status).toBe("empty");
  await insert([{ at: null, email: null }]);
  await run("2027-01-12T07:00Z");
  await sql("DELETE FROM orders");
  expect(await run("2027-01-12T08:00Z")).toMatchObject({ status: "anomaly", incident: { state: "open" } });
});

test("taking a failing check out closes its incident, though the column keeps another", async () => {
  const kept = { column: "email", matches: "@" };
  const { insert, run, watch } = await shop({ type: "validity", checks: [kept, { column: "email", not_null: true }] });
  await insert([{ at: null, email: null }]);
  expect(valuesOf(await run())).toEqual([
    ["email", 0],
    ["email", 1],
  ]);
  await watch([{ type: "validity", checks: [kept] }]);
  const after = await run("2027-01-12T07:00Z");
  expect([after.status, after.points.length, after.incident.state]).toEqual(["ok", 1, "resolved"]);
});

test.each([
  [{ column: "a", matches: "(a" }, "checks.0.matches", "This is not a regular expression: unterminated group."],
  [{ column: "a", not_nul: true }, "checks.0.not_nul", 'Unknown key "not_nul". Did you mean "not_null"?'],
  [{ column: "a" }, "checks.0", "Give a test"],
  [{ column: "a", not_null: true, min: 0 }, "checks.0", "has not_null and range"],
  [{ not_null: true }, "checks.0.column", "Name the column"],
  [{ column: "a", in: ["x", null] }, "checks.0.in.1", "add a not_null check"],
  [{ column: "a", in: [] }, "checks.0.in", "at least one value"],
  [{ column: "a", min: 5, max: 1 }, "checks.0.max", "below the lower one"],
  [{ column: "a", min: "1,500" }, "checks.0.min", "not a number or a date"],
  [{ column: "a", min: 0, max: "2027-01-01" }, "checks.0", "every limit"],
  [{ column: "a", references: "customers" }, "checks.0.references", "the table and its column"],
  [{ column: "a", not_null: true, tolerate: 0.01 }, "checks.0.tolerate", "whole number of rows"],
  [{ column: "a", not_null: true, tolerate: "100%" }, "checks.0.tolerate", "whole number of rows"],
  [{ column: "a", not_null: true, warn_above: 5 }, "checks.0.warn_above", "less than tolerate"],
  [{ query: "SELECT 1", tolerate: "1%" }, "checks.0.tolerate", "Give a number of rows"],
])("%j is refused at %s", (check, path, message) => {
  const [problem] = parseSpec({ name: "a", type: "validity", table: "t", checks: [check] }).problems;
  expect([problem.path.join("."), problem.message]).toEqual([path, expect.stringContaining(message)]);
});
