import { hash } from "node:crypto";
import type { Totals } from "../../../queries/compare.ts";
import { decimalText, subtract, toNumber } from "../../../queries/decimals.ts";
import type { Both } from "./sides.ts";

/* Whether a side has been written to between two readings. */

/** The digits of a sum of floats that do not depend on the order of its rows. */
const STEADY_DIGITS = 8;
const DIFFERENCE_DIGITS = 4;

/** What a run keeps of a side. */
export interface Seen {
  digest: string;
  rows: number;
  changedAt?: number;
}

export function hasChanged(before: Both<Totals>, after: Both<Totals>): boolean {
  return before.some((was, side) => {
    const is = after[side] ?? was;
    const sumChanged = was.sums.some(({ total, error }, index) => {
      const now = is.sums[index]?.total;
      return total && now && Math.abs(toNumber(subtract(total, now))) > 2 * error;
    });
    return was.rows !== is.rows || was.hashes !== is.hashes || sumChanged;
  });
}

/** So few digits tell that something changed, and nothing of what it is. */
const digestOf = (parts: readonly unknown[]): string => hash("sha256", parts.join()).slice(0, 4);

/** Equal for two readings in which the sides differ by the same rows and amounts, whatever both have gained. */
export function differenceDigest([copy, original]: Both<Totals>): string {
  const sums = copy.sums.map(({ total, error }, index) => {
    const other = original.sums[index];
    if (!total || !other?.total) return undefined;
    const [apart, noise] = [subtract(total, other.total), error + other.error];
    if (!noise) return toNumber(apart);
    return Math.abs(toNumber(apart)) <= noise ? 0 : toNumber(apart).toPrecision(DIFFERENCE_DIGITS);
  });
  return digestOf([copy.rows - original.rows, copy.hashes - original.hashes, ...sums]);
}

export function see({ rows, hashes, sums }: Totals, before: Seen | undefined, now: number): Seen {
  const totals = sums.map(
    ({ total, error }) => total && (error ? toNumber(total).toPrecision(STEADY_DIGITS) : decimalText(total)),
  );
  const digest = digestOf([hashes, ...totals]);
  const isSame = !before || (before.digest === digest && before.rows === rows);
  return { digest, rows, changedAt: isSame ? before?.changedAt : now };
}

/** The original has changed since the copy last did. */
export function isBehind([copy, original]: Both<Seen>, before: Both<Seen> | undefined, now: number): boolean {
  if (!before || original.changedAt === undefined) return false;
  const hasLostRows = copy.rows < before[0].rows && original.rows >= before[1].rows;
  return !hasLostRows && (original.changedAt === now || original.changedAt > (copy.changedAt ?? 0));
}
