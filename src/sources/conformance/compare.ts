import { createHash } from "node:crypto";
import type { Table } from "../../queries/catalog.ts";
import type { KeyColumn } from "../../queries/compare.ts";
import { decimalText } from "../../queries/decimals.ts";
import { DAY } from "../../time/duration.ts";
import type { Source } from "../source.ts";
import { ASKER, inlineTable, type ConformanceCase } from "./case.ts";

/* What `reconcile` needs to be the same on every engine. */

const START = Date.parse("2026-03-07T00:00:00Z");
const UUID = "0F8FAD5B-D9CB-469F-A165-70867728950E";

const orders = inlineTable("orders", { day: "date", id: "number", code: "text", uuid: "text", amount: "number" }, [
  [START, 10, "Zoë", UUID, 1],
  [START, "20.50", "a b", null, 2],
  [START + DAY, 300, null, null, 3],
]);
const whole = inlineTable("orders", { amount: "number" }, [[2], ["9007199254740993"]]);

const columnsOf = ({ columns }: Table, ...names: string[]) => columns.filter(({ name }) => names.includes(name));
const keyOf = (form: KeyColumn["form"], ...names: string[]): KeyColumn[] =>
  columnsOf(orders, ...names).map((column) => ({ column, form }));
const hashOf = (text: string): number => createHash("md5").update(text).digest().readUIntBE(0, 6);

function hashes(name: string, key: KeyColumn[], ...texts: string[]): ConformanceCase {
  return {
    name: `compare: ${name}`,
    async run(source) {
      const [totals] = await source.compare({ kind: "totals", table: orders, key, sums: [] }, ASKER);
      return String(totals?.hashes);
    },
    expected: String(texts.reduce((sum, text) => sum + hashOf(text), 0)),
  };
}

async function splitOf(source: Source): Promise<unknown> {
  const [column] = columnsOf(orders, "day");
  const edges = [START, START + DAY, START + 2 * DAY];
  const window = column && { time: { column, zone: "UTC" }, at: START, until: edges[2], edges };
  const split = { parts: [{ bucket: 1, modulus: 512, remainder: hashOf("300") % 512 }], modulus: 4096 };
  const parts = await source.compare(
    { kind: "totals", table: orders, window, key: keyOf("plain", "id"), sums: [], split },
    ASKER,
  );
  return parts.map(({ bucket, remainder, rows, hashes, checks }) => [
    bucket,
    remainder,
    rows,
    String(hashes),
    String(checks),
  ]);
}

export const COMPARE_CASES: ConformanceCase[] = [
  hashes("a number as a key, whatever its scale", keyOf("plain", "id"), "10", "20.5", "300"),
  hashes("text and NULL as keys", keyOf("plain", "code"), "Zoë", "a b", "<null>"),
  hashes("a UUID as a key", keyOf("uuid", "uuid"), UUID.toLowerCase().replaceAll("-", ""), "<null>", "<null>"),
  hashes("a key of two columns", keyOf("plain", "id", "code"), "10|Zoë", "20.5|a b", "300|<null>"),
  {
    name: "compare: a sum that no float holds",
    async run(source: Source): Promise<unknown> {
      const [totals] = await source.compare({ kind: "totals", table: whole, key: [], sums: whole.columns }, ASKER);
      return totals?.sums.map(({ total, error }) => [total && decimalText(total), error]);
    },
    expected: [["9007199254740995", 0]],
  },
  {
    name: "compare: one part of one bucket's keys",
    run: splitOf,
    expected: [
      [1, hashOf("300") % 4096, 1, String(hashOf("300")), String(BigInt(hashOf("300")) ** 2n % (2n ** 31n - 1n))],
    ],
  },
  {
    name: "compare: the row that has a hash",
    run(source: Source): Promise<unknown> {
      const parts = [{ modulus: 2 ** 48, remainder: hashOf("10") }];
      const asked = { table: orders, key: keyOf("plain", "id"), parts, columns: columnsOf(orders, "code"), limit: 5 };
      return source.compare({ kind: "partRows", ...asked }, ASKER);
    },
    expected: [["Zoë"]],
  },
];
