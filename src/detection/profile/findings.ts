import { MISSING_TRAITS, TEXT_TRAITS } from "../../queries/profile.ts";
import type { Test } from "./examine.ts";
import type { Statistic } from "./measures.ts";

/* One fault moves many measures, often in several columns. This picks the one that points at its cause. */

export interface Examined {
  tests: readonly Test[];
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
  /** The score that it passed. */
  limit: number;
}

export interface Finding<Column> extends Flagged<Column> {
  /** Other columns that moved with it. */
  others: Flagged<Column>[];
}

export const LIMIT = { score: 4, columns: 10, growth: 2, held: 0.8 };
const BY_SENSITIVITY = { low: 1.3, medium: 1, high: 0.8 };

/** The score that flags a measure. It grows with the columns, so that false alerts do not. */
export function limitFor(columns: number, sensitivity: keyof typeof BY_SENSITIVITY): number {
  const more = LIMIT.growth * Math.log(Math.max(1, columns / LIMIT.columns));
  return BY_SENSITIVITY[sensitivity] * Math.sqrt(LIMIT.score ** 2 + more);
}

/** A share this close to none or all is a rule that the column keeps. */
const RULE_SHARE = 0.05;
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
  if (statistic === "one_value") return value > 1 - RULE_SHARE ? "stuck" : "shift";
  if (statistic === "gaps" || isGone(test)) return "lost";
  if (statistic === "mix" || statistic === "spread") return "shift";
  if (statistic === "size" || statistic === "length")
    return Math.abs(value - expected) < OTHER_UNITS ? "shift" : statistic === "size" ? "number" : "text";
  const breaksRule = value > expected ? expected < RULE_SHARE : expected > 1 - RULE_SHARE;
  if (!breaksRule && statistic !== "zero" && statistic !== "negative") return "shift";
  return statistic === "new_values" || TEXT_TRAITS.some((trait) => trait === statistic) ? "text" : "number";
}

/** Within a kind, these say most, in this order. Among the rest, the highest score leads. */
const TELLING: readonly Statistic[] = [
  ...(["not_number", "negative", "size", "zero", "padded", "quoted", "upper_case", "lower_case"] as const),
  ...(["length", "new_values", "mix"] as const),
];

function compare(a: Test, b: Test): number {
  const place = ({ measure }: Test): number => (TELLING.indexOf(measure.statistic) + 1 || Infinity) - 1;
  const rank = (test: Test): number => KINDS.indexOf(kindOf(test));
  return rank(a) - rank(b) || (place(a) === place(b) ? b.score - a.score : place(a) - place(b));
}

/** What was flagged keeps the lead, and has to come well inside its limit to be let go, so that it does not flap. */
function flag<Column extends Examined>(column: Column, usualLimit: number): Flagged<Column> | [] {
  const isHeld = ({ measure }: Test): boolean => measure.statistic === column.flagged;
  const limitOf = (test: Test): number => (isHeld(test) ? LIMIT.held : 1) * usualLimit;
  const beyond = column.tests.filter((test) => test.score > limitOf(test)).sort(compare);
  const test = beyond.find(isHeld) ?? beyond[0];
  return test ? { column, test, limit: limitOf(test) } : [];
}

/** The strongest first. Columns are one finding if they began to fail together, and in one way or by a mere shift. */
export function findingsOf<Column extends Examined>(columns: readonly Column[], limit: number): Finding<Column>[] {
  const flagged = columns
    .flatMap((column) => flag(column, limit))
    .sort((a, b) => Number(b.column.led) - Number(a.column.led) || compare(a.test, b.test));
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
