import type { Table } from "../../queries/catalog.ts";
import type { Part, Profiling } from "../../queries/profile.ts";
import type { AggregateRequest } from "../../queries/requests.ts";
import { DAY } from "../../time/duration.ts";
import type { Source } from "../source.ts";
import { ASKER, inlineTable, type ConformanceCase } from "./case.ts";

/* The statement that describes columns. */

const START = Date.parse("2026-03-07T00:00:00Z");

const texts = [null, " ", "N/a", "paid", "paid", "Paid", "paid ", '"7.0"', "a@b-c/d:e,1"];
const numbers = [null, 0, -3, "2.5", "2.5", 1024, 1024, "9007199254740993", "9007199254740992"];
const odd = inlineTable(
  "odd",
  { note: "text", amount: "number", day: "date" },
  texts.map((text, index) => [text, numbers[index] ?? null, index ? START : null]),
);

// Three days of 40 rows. Ids are all different, but for the first day's last.
const many = inlineTable(
  "many",
  { happened: "number", id: "number", shop: "text" },
  Array.from({ length: 120 }, (_, index) => {
    const id = index === 39 ? 37 : index;
    return [START + Math.floor(id / 40) * DAY + id * 1000, 1000 + id, id % 2 ? "it's" : null];
  }),
);
const edges = [0, 1, 2, 3].map((days) => START + days * DAY);
const byDay = { time: { column: { name: "happened", type: "number", kind: "number" as const }, zone: "UTC" }, edges };

async function partsOf(
  source: Source,
  table: Table,
  profiling: Partial<Profiling>,
  request: Partial<AggregateRequest> = {},
): Promise<(Part & { bucket: number; group: string | null })[]> {
  const profile = { columns: table.columns.map(({ name }) => name), placeholders: ["n/A"], ...profiling };
  const rows = await source.aggregate({ kind: "aggregate", table, aggregates: [], profile, ...request }, ASKER);
  return rows.flatMap(({ bucket, group, part }) => (part ? { ...part, bucket, group } : []));
}

function total(parts: readonly Part[], read: (part: Part) => number = ({ rows }) => rows): number {
  return parts.reduce((sum, part) => sum + read(part), 0);
}

function traitsCase(name: string, column: string, line: (part: Part) => unknown, expected: string[]): ConformanceCase {
  return {
    name: `profile: ${name}`,
    async run(source: Source): Promise<unknown> {
      const parts = (await partsOf(source, odd, {})).filter((part) => part.column === column);
      return parts.map((part) => [line(part), part.rows, ...part.traits].join(" ")).sort();
    },
    expected: expected.toSorted(),
  };
}

export const PROFILE_CASES: readonly ConformanceCase[] = [
  traitsCase("text keeps its case and spaces, and has its traits", "note", ({ value }) => `<${value ?? "NULL"}>`, [
    "<NULL> 1 null",
    "< > 1 blank",
    "<N/a> 1 placeholder",
    "<paid> 2 lower_case",
    "<Paid> 1 upper_case lower_case",
    "<paid > 1 lower_case padded",
    '<"7.0"> 1 quoted dot',
    "<a@b-c/d:e,1> 1 lower_case digit_last comma dash slash colon at_sign",
  ]),
  traitsCase(
    "numbers have a sign and a size, and long ones stay distinct",
    "amount",
    ({ size }) => size?.doublings ?? "-",
    ["- 1 null", "- 1 zero", "1 1 negative", "1 2 fraction", "10 2", "53 1", "53 1"],
  ),
  traitsCase("of a time, only NULLs are counted", "day", () => "-", ["- 1 null", "- 8"]),
  {
    name: "profile: rare values are not listed, but are counted, in the ranges asked for",
    async run(source: Source): Promise<unknown> {
      const ranges = [0, 2].map((days) => ({ at: START + days * DAY, until: START + (days + 1) * DAY }));
      const parts = await partsOf(
        source,
        many,
        { columns: ["id"], wholeRow: ["id", "shop"], ranges },
        { window: byDay },
      );
      return [0, 1, 2].map((bucket) => {
        const [ids = [], whole = []] = ["id", undefined].map((name) =>
          parts.filter((part) => part.bucket === bucket && part.column === name),
        );
        const logs = total(ids, ({ size }) => size?.logSum ?? NaN);
        return [
          ...[ids, whole].map((own) => total(own, ({ distinct }) => distinct)),
          ids.flatMap(({ value }) => value ?? []),
          ids.length && [Math.round(Math.exp(logs / total(ids))), Math.max(...ids.map(({ span }) => span?.[1] ?? 0))],
          ids.every(({ firstAt }) => firstAt === undefined || Math.floor((firstAt - START) / DAY) === bucket),
        ];
      });
    },
    expected: [
      [39, 39, ["1037"], [1019, 1038], true],
      [0, 0, [], 0, true],
      [40, 40, [], [1099, 1119], true],
    ],
  },
  {
    name: "profile: a sample thins only its own buckets and groups, and is the same each time",
    async run(source: Source): Promise<unknown> {
      const rates = [
        { bucket: 0, group: null, oneIn: 2 },
        { bucket: 2, group: "it's", oneIn: 2 },
      ];
      const read = async (): Promise<number[]> => {
        const profiling = { columns: ["id"], sample: { by: ["id", "shop"], rates } };
        const parts = await partsOf(source, many, profiling, { window: byDay, groupBy: "shop" });
        return [0, 1, 2].flatMap((bucket) =>
          [null, "it's"].map((group) => total(parts.filter((part) => part.bucket === bucket && part.group === group))),
        );
      };
      const [first, second] = await Promise.all([read(), read()]);
      return [first.map((rows) => (rows > 0 && rows < 19 ? "some" : rows)), first.join() === second.join()];
    },
    expected: [["some", 20, 20, 20, 20, "some"], true],
  },
];
