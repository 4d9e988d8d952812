import type { Sum, Totals } from "../../../queries/compare.ts";
import { abs, decimalText, round, subtract, toNumber, type Decimal } from "../../../queries/decimals.ts";
import type { Point } from "../../../series/point.ts";
import { formatNumber, plural } from "../../words.ts";
import { allowedRows } from "../validity/tolerance.ts";
import { keysDiffer, type KeyGap } from "./narrow.ts";
import type { Both, Sides } from "./sides.ts";
import { toleratedShare, type Spec } from "./spec.ts";

/* What two sides' totals amount to. One fault is one finding: the anomalies that follow from it are marked. */

export type Verdict = Omit<Point, "at">;

export const COUNT = { statistic: "row_count" };

export const keyName = (names: readonly string[]): string => names.join(", ");

/** Undefined where either is NaN or infinite. Floats that are within their error are equal. */
function differenceOf(copy?: Sum, original?: Sum): number | undefined {
  if (!copy?.total || !original?.total) return undefined;
  const difference = Math.abs(toNumber(subtract(copy.total, original.total)));
  return difference <= copy.error + original.error ? 0 : difference;
}

export function differs(both: Both<Totals>): boolean {
  return keysDiffer(both) || both[0].sums.some((sum, index) => differenceOf(sum, both[1].sums[index]));
}

/** Every digit, but for those that are the noise of floats. */
function formatSum(total: Decimal, error: number): string {
  const text = decimalText(round(total, Math.max(0, Math.floor(-Math.log10(2 * error)))));
  return text.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

function gapSentence([copy, original]: Sides, { missing, extra, precision }: KeyGap): string {
  const rows = (count: number): string => `${precision === "exact" ? "" : `${precision} `}${plural(count, "row")}`;
  const facts = [
    ...(missing ? [`${rows(missing)} ${missing === 1 ? "is" : "are"} missing from ${copy.label}`] : []),
    ...(extra ? [`${rows(extra)} ${extra === 1 ? "is" : "are"} missing from ${original.label}`] : []),
  ];
  return `By ${copy.key.map(({ column }) => `\`${column.name}\``).join(" and ")}, ${facts.join(" and ")}.`;
}

function sumVerdict(spec: Spec, sides: Sides, both: Both<Totals>, index: number, gap: KeyGap): Verdict {
  const [copy, original] = both.map(({ sums }) => sums[index]);
  const [column, otherName] = sides.map(({ sums }) => sums[index]?.name);
  const name = { column, statistic: "sum" };
  const value = differenceOf(copy, original);
  if (value === undefined || !copy?.total || !original?.total) {
    const detail = `The sum of \`${column}\` in ${sides[copy?.total ? 1 : 0].label} is NaN or infinite. Correct the rows that make it so, or leave them out.`;
    return { ...name, value: null, status: "error", detail };
  }
  const error = copy.error + original.error;
  const high = toleratedShare(spec) * Math.abs(toNumber(original.total));
  const same = `\`${column}\` adds up to ${formatSum(copy.total, error)} in both tables.`;
  if (!value) return { ...name, value, high, status: "ok", detail: same };
  const theirs = `${otherName === column ? "" : `\`${otherName}\` `}to ${formatSum(original.total, error)}`;
  const apart = formatSum(abs(subtract(copy.total, original.total)), error);
  const detail = `\`${column}\` adds up to ${formatSum(copy.total, error)} in ${sides[0].label} and ${theirs} in ${sides[1].label}, a difference of ${apart}.`;
  const explained = (gap.extra * copy.largest + gap.missing * original.largest) * (1 + 1e-9) + error;
  const isTolerated = gap.missing + gap.extra <= allowedRows(spec.tolerate, both[1].rows);
  // A percentage limits the sum itself. A number of rows limits it to what those rows could hold.
  if (value <= high) return { ...name, value, high, status: "ok", detail };
  if (isTolerated && !toleratedShare(spec) && value <= explained)
    return { ...name, value, high: explained, status: "ok", detail };
  if (isTolerated || value > explained) return { ...name, value, high, status: "anomaly", detail };
  return {
    ...name,
    value,
    high,
    status: "anomaly",
    isExplained: true,
    detail: `${detail} The rows that differ may explain that.`,
  };
}

/** The row count's first, then the key's and each sum's. */
export function verdictsOf(spec: Spec, sides: Sides, both: Both<Totals>, gap: KeyGap): Verdict[] {
  const [{ rows }, { rows: due }] = both;
  const [copy, original] = sides;
  const high = allowedRows(spec.tolerate, due);
  const counts = `${copy.label} has ${plural(rows, "row")} and ${original.label} has ${formatNumber(due)}.`;
  const [apart, differing] = [Math.abs(rows - due), gap.missing + gap.extra];
  const byKey = copy.key.length && differing ? ` ${gapSentence(sides, gap)}` : "";
  const count: Verdict = { ...COUNT, value: apart, high, status: apart > high ? "anomaly" : "ok", detail: counts };
  const key: Verdict = {
    column: keyName(copy.key.map(({ column }) => column.name)),
    statistic: "key",
    value: differing,
    high,
    status: differing <= high ? "ok" : "anomaly",
    ...(apart > high && { isExplained: true }),
    detail: differing
      ? (apart ? counts : `Both tables have ${plural(rows, "row")}.`) + byKey
      : `Both tables have the same ${plural(rows, "key")}.`,
  };
  if (apart > high) count.detail += byKey;
  return [
    count,
    ...(copy.key.length ? [key] : []),
    ...copy.sums.map((_, index) => sumVerdict(spec, sides, both, index, gap)),
  ];
}
