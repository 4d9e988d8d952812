import { hash } from "node:crypto";
import type { Totals } from "../../../queries/compare.ts";
import { decimalText, subtract, toNumber } from "../../../queries/decimals.ts";
import type { Both } from "./sides.ts";

/* Whether a side has been written to between two readings. */

/** The digits of a sum of floats that do not depend on the order of its rows. */
const STEADY_DIGITS = 8;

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

export function see({ rows, hashes, sums }: Totals, before: Seen | undefined, now: number): Seen {
  const totals = sums.map(
    ({ total, error }) => total && (error ? toNumber(total).toPrecision(STEADY_DIGITS) : decimalText(total)),
  );
  // So few digits tell that something changed, and nothing of what it is.
  const digest = hash("sha256", [hashes, ...totals].join()).slice(0, 4);
  const isSame = !before || (before.digest === digest && before.rows === rows);
  return { digest, rows, changedAt: isSame ? before?.changedAt : now };
}

/** The original has changed since the copy last did. */
export function isBehind([copy, original]: Both<Seen>, before: Both<Seen> | undefined, now: number): boolean {
  if (!before || original.changedAt === undefined) return false;
  const hasLostRows = copy.rows < before[0].rows && original.rows >= before[1].rows;
  return !hasLostRows && (original.changedAt === now || original.changedAt > (copy.changedAt ?? 0));
}
