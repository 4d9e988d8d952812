import type { Column } from "./catalog.ts";
import type { Decimal } from "./decimals.ts";

/* What is asked of each of two tables, so that the answers of any two engines can be compared. */

/**
 * A column of a key. Its values are hashed as text: a `uuid` in lower case and without dashes, and a `padded` one
 * without trailing spaces.
 */
export interface KeyColumn {
  column: Column;
  form: "plain" | "padded" | "uuid";
}

/** A key's hash is the first 48 bits of the MD5 of its text. */
export const HASH_LIMIT = 2 ** 48;
/** A hash's check is its square modulo this prime, which fits in 64 bits at every step. */
export const CHECK_PRIME = 2 ** 31 - 1;

/** The keys whose hash leaves this remainder. Unlike a range of keys, it means the same under every collation. */
export interface KeyPart {
  modulus: number;
  remainder: number;
}

export interface Sum {
  /** Absent where it is NaN or infinite. */
  total?: Decimal;
  /** How far floats may have put it from the true sum; 0 for decimals. */
  error: number;
  /** The largest value, whatever its sign. */
  largest: number;
}

/** Of one bucket, or with `split` of one part of it. Those without rows may be absent. */
export interface Totals {
  bucket: number;
  remainder: number;
  rows: number;
  /** The sum of the keys' hashes, and with `split` that of their checks. */
  hashes: bigint;
  checks: bigint;
  sums: Sum[];
}
