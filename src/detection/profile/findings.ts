import { MISSING_TRAITS, TEXT_TRAITS } from "../../queries/profile.ts";
import type { Test } from "./examine.ts";
import { RULE_SHARE, type Statistic } from "./measures.ts";

/* One fault moves many measures, often in several columns. This picks the one that points at its cause. */

export interface Examined {
  /** Empty for whole rows, whose copies say less than a key's repeats. */
  name: string;
  tests: readonly Test[];
  isPartial: boolean;
  /** What was flagged in this column, in this bucket or the one before. */
  flagged?: Statistic;
  /** It was flagged in the bucket before. */
  goesOn: boolean;
  /** It was a finding of its own then. */
  led: boolean;
}

export interface Flagged<Column> {
  column: Column;
  test: Test;
  /** The test that says most. It differs from `test` once a fault has been flagged by another. */
  clearest: Test;
  /** The score that it passed. */
  limit: number;
}

export interface Finding<Column> extends Flagged<Column> {
  /** Other columns that moved with it. */
  others: Flagged<Column>[];
}

/** In standard deviations, for up to this many columns. */
const LIMIT = { score: 4, columns: 10 };
/** The share of its limit that a flagged measure has to come within. */
const RELEASE = 0.8;
const BY_SENSITIVITY = { low: 1.3, medium: 1, high: 0.8 };

/** The score that flags a measure. It grows with the columns, so that false alerts do not. */
export function limitFor(columns: number, sensitivity: keyof typeof BY_SENSITIVITY): number {
  const more = 2 * Math.log(Math.max(1, columns / LIMIT.columns));
  return BY_SENSITIVITY[sensitivity] * Math.sqrt(LIMIT.score ** 2 + more);
}

/** A value that usually has this share takes the rest when another is lost, without being stuck. */
const LEADING_SHARE = 0.65;
/** As a logarithm: more than a change in the mix of rows is likely to do. */
const OTHER_UNITS = Math.log(2.5);

/** The kinds of fault, from the one that explains most. A `shift` is what any of the others may bring about. */
const KINDS = ["missing", "stuck", "repeats", "number", "text", "lost", "shift"] as const;
type Kind = (typeof KINDS)[number];

export function isGone({ measure, value, expected }: Test): boolean {
  return measure.statistic === "mix" && value < expected / 5;
}

function kindOf(test: Test): Kind {
  const { value, expected } = test;
  const { statistic } = test.measure;
  if (MISSING_TRAITS.some((trait) => trait === statistic)) return "missing";
  if (statistic === "repeats") return "repeats";
  if (statistic === "one_value") return value > 1 - RULE_SHARE && expected < LEADING_SHARE ? "stuck" : "shift";
  if (statistic === "gaps" || isGone(test)) return "lost";
  if (statistic === "mix" || statistic === "spread") return "shift";
  if (statistic === "size" || statistic === "length")
    return Math.abs(value - expected) < OTHER_UNITS ? "shift" : statistic === "size" ? "number" : "text";
  const breaksRule = value > expected ? expected < RULE_SHARE : expected > 1 - RULE_SHARE;
  const isSpoilt = statistic === "zero" || statistic === "negative" ? value > expected : breaksRule;
  if (!isSpoilt) return "shift";
  return statistic === "new_values" || TEXT_TRAITS.some((trait) => trait === statistic) ? "text" : "number";
}

/** Within a kind, these say most, in this order. Among the rest, the highest score leads. */
const TELLING: readonly (Statistic | "one_new_value")[] = [
  ...(["not_number", "negative", "size", "zero", "large", "small", "padded", "quoted", "one_new_value"] as const),
  ...(["upper_case", "lower_case", "length", "new_values", "mix"] as const),
];

function placeOf({ measure }: Test): number {
  const isOne = measure.statistic === "new_values" && measure.value !== undefined;
  const place = TELLING.indexOf(isOne ? "one_new_value" : measure.statistic);
  return place < 0 ? TELLING.length : place;
}

function compare(a: Test, b: Test): number {
  const rank = (test: Test): number => KINDS.indexOf(kindOf(test));
  return rank(a) - rank(b) || placeOf(a) - placeOf(b) || b.score - a.score;
}

/** What was flagged keeps the lead, and has to come well inside its limit to be let go, so that it does not flap. */
function flag<Column extends Examined>(column: Column, usualLimit: number): Flagged<Column> | [] {
  const isHeld = ({ measure }: Test): boolean => measure.statistic === column.flagged;
  const limitOf = (test: Test): number => (isHeld(test) ? RELEASE : 1) * usualLimit;
  // What was flagged may need a complete bucket. Until then, its other signs are no new fault.
  const isWaiting = column.isPartial && column.flagged !== undefined && !column.tests.some(isHeld);
  const beyond = column.tests
    .filter((test) => test.score > limitOf(test) && (!isWaiting || kindOf(test) === "missing"))
    .sort(compare);
  // A key that now holds other things repeats too, but its rows were not loaded twice.
  const isReplaced = beyond.some(({ measure }) => measure.statistic === "length" || measure.statistic === "new_values");
  const clearest = beyond.find(({ measure }) => !isReplaced || measure.statistic !== "repeats");
  const test = beyond.find(isHeld) ?? clearest;
  return test && clearest ? { column, test, clearest, limit: limitOf(test) } : [];
}

/** The strongest first. Columns are one finding if they began to fail together, and in one way or by a mere shift. */
export function findingsOf<Column extends Examined>(columns: readonly Column[], limit: number): Finding<Column>[] {
  const flagged = columns
    .flatMap((column) => flag(column, limit))
    .sort(
      (a, b) =>
        Number(b.column.led) - Number(a.column.led) ||
        Number(!a.column.name) - Number(!b.column.name) ||
        compare(a.test, b.test),
    );
  const findings: Finding<Column>[] = [];
  for (const one of flagged) {
    const kind = kindOf(one.test);
    const explains = ({ column, test }: Finding<Column>): boolean =>
      kind === "shift" || (column.goesOn === one.column.goesOn && kindOf(test) === kind);
    const lead = one.column.led ? undefined : findings.find(explains);
    if (lead) lead.others.push(one);
    else findings.push({ ...one, others: [] });
  }
  return findings;
}
