import type { Range } from "../time/ranges.ts";

/* One scan that says what every column holds, in a few rows for each. */

/** A missing value has one of these traits, and no other. */
export const MISSING_TRAITS = ["null", "blank", "placeholder"] as const;
export const NUMBER_TRAITS = ["not_number", "negative", "zero", "fraction"] as const;
/** Text that contains a mark has the trait that is named after it. */
export const MARKS = { dot: ".", comma: ",", dash: "-", slash: "/", colon: ":", at_sign: "@" } as const;
export const TEXT_TRAITS = [
  ...(["upper_case", "lower_case", "padded", "quoted", "digit_first", "digit_last"] as const),
  ...(Object.keys(MARKS) as (keyof typeof MARKS)[]),
];

export type Trait = (typeof MISSING_TRAITS | typeof NUMBER_TRAITS | typeof TEXT_TRAITS)[number];

/** All of a column's values are listed if it has at most this many. Otherwise only those with this share of its rows. */
export const LISTED = { values: 20, share: 0.02 };

/** With more, a statement would outgrow some engine's select list. */
export const MAX_PROFILED_COLUMNS = 400;

export interface Profiling {
  columns: readonly string[];
  placeholders: readonly string[];
  /** Adds a column with no name, whose values are equal where rows agree in all of these. */
  wholeRow?: readonly string[];
  /** The parts of the window to read; by default all of it. */
  ranges?: readonly Range[];
  /** Reads one row in `oneIn` of these buckets and groups, by a hash of some columns: the same rows every time. */
  sample?: { by: readonly string[]; rates: readonly { bucket: number; group: string | null; oneIn: number }[] };
}

/** Some of a column's rows in one bucket: those with one listed value, or others of like traits and size. */
export interface Part {
  column: string | undefined;
  rows: number;
  distinct: number;
  /** A listed value. It may be personal. */
  value?: string;
  traits: readonly Trait[];
  /**
   * A number's size is its distance from zero, and a text's is its length. `doublings` is its base-2 logarithm, rounded
   * down, and the sums are of its natural one. Zero has none, nor has a type of which only NULLs are counted.
   */
  size?: { doublings: number; logSum: number; logSquares: number };
  /** The lowest and highest of them, if they are numbers. */
  span?: [low: number, high: number];
  /** The earliest row time among them, unless the column may hold times in several ways. */
  firstAt?: number;
}
