// What a profile finds, how it says so, and what it keeps quiet about.
import { expect, test } from "vitest";
import { COLUMNS, dayOf, during, flagged, luck, watched } from "./support.ts";

const some = (share) => `AND ${luck("fault")} < ${share}`;
const FAULTS = [
  ["SET email = NULL", some(0.4), "email", /^4\d% of `email` is NULL; usually none\.$|^3\d% of `email` is NULL/],
  ["SET country = ' '", some(0.4), "country", /^\d\d% of `country` is blank; usually none/],
  ["SET email = 'N/A'", some(0.2), "email", /is a placeholder/],
  ["SET amount = amount * 100", "", "amount", /^`amount` is about 100 times its usual size\.$/],
  ["SET amount = -amount", some(0.5), "amount", /is negative; usually none/],
  ["SET amount = 9999", some(0.3), "amount", /^\d\d% of `amount` is one value, about \d+ times|usual size/],
  ["SET amount = 'NaN'::DOUBLE", some(0.1), "amount", /is not a finite number/],
  ["SET amount = round(amount)", "", "amount", /`amount` is a whole number/],
  ["SET email = upper(email)", "", "email", /^All of `email` has (capital|no lower-case) letters/],
  ["SET email = email || ' '", some(0.3), "email", /starts or ends with a space/],
  ["SET email = left(email, 6)", "", "email", /is about 6 characters long; usually 25/],
  ["SET email = 'test@example.com'", "", "email", /^All of `email` is one value; its commonest/],
  ["SET country = 'Germany'", "AND country = 'DE'", "country", /"Germany", and "DE" \(usually \d\d%\) is gone/],
  ["SET country = email, email = country", "", /country|email/, /seem to be swapped/],
  ["DELETE", "AND country = 'FR'", "country", /^No rows have `country` = "FR", which usually has 1\d%.* skips/],
  ["DELETE", some(0.3), "id", /^Rows seem to be missing: `id` skips \d\d% of its sequence/],
  ["COPY", some(0.1), /id|email/, /^\d+% of rows repeat another row's `(id|email)`; usually none/],
] as const;

test.each([400, 3000])("at %i rows a day, each fault is one finding that says what went wrong", async (perDay) => {
  const site = await watched({}, { perDay, days: 70 });
  const dayFor = (index) => 20 + 3 * index;
  const statements = FAULTS.map(([change, rows], index) => {
    const verb = { DELETE: "DELETE FROM t", COPY: "INSERT INTO t FROM t" }[change] ?? `UPDATE t ${change}`;
    return `${verb} WHERE ${during(dayFor(index))} ${rows}`;
  });
  await site.sql(statements.join(";"));
  const findings = flagged(await site.backtest());
  expect(findings.map(dayOf)).toEqual(FAULTS.map((_, index) => dayFor(index)));
  FAULTS.forEach(([, , column, sentence], index) => {
    expect(findings[index].column).toMatch(column);
    expect(findings[index].detail).toMatch(sentence);
    expect(findings[index].until - findings[index].at).toBe(86_400_000);
  });
  expect(findings[12].mix).toContainEqual({ label: "DE", before: expect.closeTo(30, -1), after: 0 });
});

test("30 rows a day are enough for a plain fault, and one huge order is none", async () => {
  const site = await watched({}, { perDay: 30 });
  await site.sql(`UPDATE t SET amount = 5e6 WHERE id = 30 * 30;
    UPDATE t SET email = NULL WHERE ${during(40)} AND id % 3 = 0;
    UPDATE t SET amount = amount * 100 WHERE ${during(50)}`);
  expect(flagged(await site.backtest()).map((point) => [dayOf(point), point.column])).toEqual([
    [40, "email"],
    [50, "amount"],
  ]);
});

test("a day that one customer's order nearly doubles is no change of mix", async () => {
  const site = await watched();
  await site.sql(`INSERT INTO t SELECT created_at, 1e6 + id, 'FR', 'a' || email, amount FROM t WHERE ${during(40)} ${some(0.8)};
    UPDATE t SET country = 'FR' WHERE ${during(30)} ${some(0.45)}`);
  await site.watch([{ ...site.spec, exclude: ["id"] }]);
  expect(flagged(await site.backtest()).map(dayOf)).toEqual([30]);
});

test("counters, calendars, batch numbers, free text, heavy tails and weekly patterns are quiet for over a year", async () => {
  const weekend = "isodow(created_at) > 5";
  const columns = {
    ...COLUMNS,
    number: "'INV-' || (id + 900)",
    uuid: "md5(id::VARCHAR)::UUID",
    total: "id * 3.5",
    year: "year(created_at)",
    quarter: "'Q' || quarter(created_at)",
    month: "monthname(created_at)",
    week: "week(created_at)",
    weekday: "dayname(created_at)",
    local_day: "day(created_at + INTERVAL 9 HOUR)",
    local_year: "year(created_at + INTERVAL 9 HOUR)",
    is_weekend: weekend,
    batch: "'run ' || md5(day::VARCHAR)",
    loaded: "strftime(created_at, '%Y-%m-%d %H:00')",
    note: `CASE WHEN ${luck("n")} < 0.3 THEN repeat(md5(id::VARCHAR) || ', Ok. ', 1 + (${luck("l")} ** 4 * 20)::INT) END`,
    views: `floor(1 / (0.00001 + ${luck("v")}) ** 1.5)`,
    channel: `CASE WHEN ${luck("c")} < if(${weekend}, 0.02, 0.7) THEN 'office' ELSE 'home' END`,
    agent: `CASE WHEN NOT ${weekend} THEN id % 7 END`,
    season: `15 + 10 * sin(day / 58.0) + 4 * ${luck("t")}`,
    tags: "[id]",
  };
  const points = await (await watched({}, { columns, days: 400, perDay: 150 })).backtest();
  expect(flagged(points).map(({ at, detail }) => [new Date(at), detail])).toEqual([]);
  expect(points.filter(({ status }) => status === "ok").length).toBeGreaterThan(390);
});

test("a column's usual pattern for the weekday is what it is held to", async () => {
  const columns = { agent: `CASE WHEN isodow(created_at) <= 5 THEN id % 7 END` };
  const site = await watched({}, { columns });
  await site.sql(`UPDATE t SET agent = NULL WHERE ${during(44)}`);
  expect(flagged(await site.backtest()).map(dayOf)).toEqual([44]);
});

test("what happens on the first of each month stops being news the third time", async () => {
  const columns = { ...COLUMNS, amount: `${COLUMNS.amount} * if(day(created_at) = 1, 40, 1)` };
  const points = await (await watched({}, { columns, days: 200, perDay: 100 })).backtest();
  expect(flagged(points).map(({ at }) => new Date(at).toISOString().slice(5, 10))).toEqual(["12-01", "01-01"]);
});

test("300 columns that wander are quiet, and a fault in the last is found", async () => {
  const columns = Object.fromEntries(
    Array.from({ length: 300 }, (_, index) => {
      const [row, day] = [luck(`row${index}`), luck(`day${index}`, "day")];
      const kinds = [
        `CASE WHEN ${row} > 0.05 + 0.1 * ${day} THEN 'code ' || id % 5 END`,
        `round(exp(3 * ${row} + 0.3 * ${day}), 2)`,
        `'kind ' || floor(4 * ${row} ** (1 + ${day}))`,
      ];
      return [`c${index}`, kinds[index % 3]];
    }),
  );
  const site = await watched({}, { columns, days: 40, perDay: 60 });
  await site.sql(`UPDATE t SET c299 = NULL WHERE ${during(38)} AND hour(created_at) < 10`);
  expect(flagged(await site.backtest()).map((point) => [dayOf(point), point.column])).toEqual([[38, "c299"]]);
});

test("rows that are loaded twice are found in a table with no key", async () => {
  const site = await watched({}, { columns: { country: COLUMNS.country, amount: COLUMNS.amount } });
  await site.sql(`INSERT INTO t FROM t WHERE ${during(40)}`);
  expect(flagged(await site.backtest())).toMatchObject([
    { statistic: "copies", detail: "50% of rows are copies of another row; usually none." },
  ]);
});

test("columns that go missing together are one finding, and another kind of fault is a second", async () => {
  const site = await watched();
  await site.sql(`UPDATE t SET email = NULL, country = NULL WHERE ${during(40)} ${some(0.5)};
    UPDATE t SET amount = amount / 100 WHERE ${during(40)}`);
  expect(flagged(await site.backtest()).map(({ detail }) => detail)).toEqual([
    expect.stringMatching(/is NULL; usually none\. The same goes for `(email|country)`\.$/),
    "`amount` is about 1/100 of its usual size.",
  ]);
});

test("a fault that lasts for days and ends is found each time that it comes back", async () => {
  const isBad = "day > 20 AND day % 25 < 4";
  const columns = { size: `${COLUMNS.amount} * if(${isBad}, 100, 1)`, email: `if(${isBad}, NULL, ${COLUMNS.email})` };
  const findings = flagged(await (await watched({}, { columns, days: 110, perDay: 40 })).backtest());
  const spells = [25, 50, 75, 100].flatMap((day) => [day, day + 1, day + 2]);
  for (const column of ["size", "email"])
    expect(findings.filter((one) => one.column === column).map(dayOf)).toEqual(spells);
});

test("a table with one row a day has its totals watched", async () => {
  const columns = { month: "month(created_at)", total: `round(900 + 200 * ${luck("total")}) * if(day = 45, 100, 1)` };
  const findings = flagged(await (await watched({}, { columns, days: 120, perDay: 1 })).backtest());
  expect(findings.map((point) => [dayOf(point), point.column])).toEqual([[45, "total"]]);
});

test("hourly buckets learn nights and weekends", async () => {
  const isOff = "(isodow(created_at) > 5 OR hour(created_at) < 7)";
  const columns = { ...COLUMNS, agent: `if(${isOff}, NULL, 'a' || id % 3)`, shop: `if(${isOff}, 'web', 'store')` };
  const site = await watched({ bucket: "1h" }, { columns, days: 24, perDay: 960 });
  await site.sql(`UPDATE t SET amount = -amount WHERE ${during(22)} AND hour(created_at) = 9`);
  expect(flagged(await site.backtest()).map((point) => [dayOf(point), point.column])).toEqual([[22, "amount"]]);
});

test.each([
  ["US", []],
  ["none", [46]],
])("with holidays: %s, a Christmas that looks like a Sunday is flagged on days %j", async (holidays, days) => {
  const columns = { shop: `if(isodow(created_at) = 7 OR day = 46, 'web', 'store ' || id % 3)` };
  expect(flagged(await (await watched({ holidays }, { columns })).backtest()).map(dayOf)).toEqual(days);
});
