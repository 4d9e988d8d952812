// Definitions as people type them.
import { expect, test } from "vitest";
import { likelyTimeColumn } from "../../src/monitors/time-columns.ts";
import { parseSpec } from "../../src/monitors/spec.ts";

const parse = (keys) => parseSpec({ name: "m", type: "volume", table: "orders", time_column: "at", ...keys });

test.each([
  [{ type: " Volume " }, { type: "volume" }],
  [
    { table: " orders ", severity: "HIGH" },
    { table: "orders", severity: "high" },
  ],
  [
    { offset: " 2  Hours ", bucket: "Hourly", training: "Off" },
    { offset: "2 hours", bucket: "1h", training: "0" },
  ],
  [{ timezone: "america/new york" }, { timezone: "America/New_York" }],
  [
    { timezone: "utc", holidays: "de-by", continuous_scan: "No" },
    { timezone: "UTC", holidays: "DE-BY", continuous_scan: false },
  ],
  [{ threshold: { min: " 1_000 ", max: "1e4" } }, { threshold: { min: 1000, max: 10000 } }],
  [{ threshold: { change: "20 %" } }, { threshold: { change: 20 } }],
  [
    { type: "completeness", columns: "email", threshold: { min: "99.5%" } },
    { columns: ["email"], threshold: { min: 99.5 } },
  ],
  [{ where: "“status” &lt;&gt; ‘paid’ AND a &amp; 1 = 1" }, { where: `"status" <> 'paid' AND a & 1 = 1` }],
  [{ where: "note = 'it’s &amp; “so”'" }, { where: "note = 'it’s &amp; “so”'" }],
  [{ where: "-- don't\na &gt; ‘b’ AND c = 'd’&lt;'" }, { where: "-- don't\na > 'b' AND c = 'd’&lt;'" }],
  [{ where: "```sql\na\u00a0= 1\n```" }, { where: "a = 1" }],
])("%j is read as meant", (typed, meant) => {
  expect(parse(typed).value).toMatchObject(meant);
});

test.each([
  [{ offset: 2 }, "offset", /with a unit/],
  [{ offset: "1,5h" }, "offset", /not a duration/],
  [{ bucket: "7h" }, "bucket", /divide a day/],
  [{ bucket: 60 }, "bucket", /divide a day/],
  [{ timezone: "EST" }, "timezone", /not a time zone/],
  [{ threshold: { min: "1,500" } }, "threshold.min", /not a number/],
  [{ threshold: { min: "80%" } }, "threshold.min", /not a number/],
  [{ threshold: { min: 5, max: 1 } }, "threshold.max", /below the minimum/],
  [{ threshold: { min: 5, change: 1 } }, "threshold.change", /not both/],
  [{ type: "completeness", columns: "a", threshold: { min: 0.95 } }, "threshold.min", /write 95/],
  [{ type: "completeness", columns: "a", threshold: { min: 101 } }, "threshold.min", /between 0 and 100/],
  [{ expression: "a" }, "expression", /not both/],
  [{ treshold: { min: 1 } }, "treshold", /Did you mean "threshold"/],
  [{ type: "freshness", schedule: "on_demand", group_by: "a" }, "group_by", /cannot be grouped/],
  [{ type: "freshness", schedule: "on_demand", time_column: null }, "time_column", /needs a time column/],
  [{ type: "schema", time_column: null, types: "id bigint" }, "types", /column: type/],
  [{ type: "sql", time_column: null, query: "SELECT ':window_start'", bucket: "1h" }, "bucket", /:window_start/],
])("%j is refused at %s", (typed, key, message) => {
  const [problem] = parse(typed).problems ?? [];
  expect([problem?.path.join("."), problem?.message]).toEqual([key, expect.stringMatching(message)]);
});

test.each([
  [{ birth_date: "date", updated_at: "instant", created_at: "instant" }, "created_at"],
  [{ deleted_at: "instant" }, undefined],
  [{ response_time: "number", candidate: "text", loadedAt: "text" }, "loadedAt"],
])("the likely time column of %j is %s", (kinds, expected) => {
  const columns = Object.entries(kinds).map(([name, kind]) => ({ name, kind, type: kind }));
  expect(likelyTimeColumn({ columns } as any)?.name).toBe(expected);
});
