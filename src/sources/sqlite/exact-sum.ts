import { add, decimalText, parseDecimal, ZERO, type Decimal } from "../../queries/decimals.ts";
import { NOT_NUMBERS } from "../sql/dialect.ts";

/* SQLite keeps a decimal as a float or as text, and its own sum rounds or overflows. */

interface Running {
  whole: bigint;
  cents: bigint;
  rest: Decimal;
  error: number;
  fault?: string;
}

/** A float with more decimal places than this was hardly written as a decimal. */
const MOST_PLACES = 9;
/** Below this, a float tells every cent apart. */
const CENTS_BELOW = 1e13;

function step(sum: Running, value: unknown): void {
  if (value === null || value === "") return;
  if (typeof value === "bigint") return void (sum.whole += value);
  const isFloat = typeof value === "number";
  // Most amounts are spared the way through text.
  if (isFloat && Math.abs(value) < CENTS_BELOW && Math.round(value * 100) / 100 === value)
    return void (sum.cents += BigInt(Math.round(value * 100)));
  // A float counts as the shortest decimal that stands for it.
  const decimal = isFloat || typeof value === "string" ? parseDecimal(String(value).trim()) : undefined;
  if (!decimal) return void (sum.fault = isFloat ? "NaN" : NOT_NUMBERS);
  sum.rest = add(sum.rest, decimal);
  if (isFloat && (decimal.scale > MOST_PLACES || Math.abs(value) > Number.MAX_SAFE_INTEGER))
    sum.error += Math.abs(value) * Number.EPSILON;
}

/** The aggregate behind the dialect's `exactSum`. */
export const EXACT_SUM = {
  deterministic: true,
  safeIntegers: true,
  start: (): Running => ({ whole: 0n, cents: 0n, rest: ZERO, error: 0 }),
  step,
  result: ({ whole, cents, rest, error, fault }: Running): string =>
    fault ?? `${decimalText(add({ units: 100n * whole + cents, scale: 2 }, rest))}${error ? `±${error}` : ""}`,
};
