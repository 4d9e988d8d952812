import { median } from "../numbers.ts";
import { keyMeasures, missingMeasures, shapeMeasures, sizeMeasures, valueMeasures } from "./measures.ts";
import type { Measure, Statistic } from "./measures.ts";
import type { Summary } from "./summary.ts";

/* Which measures suit a column, by what its history shows it to be. */

interface Dated {
  summary: Summary;
  isMonthTurn: boolean;
}

/** The buckets that it takes to know a column's values, and to see one with a single value move on each week. */
const LEAST_FOR_VALUES = { several: 5, single: 15 };
/** What no step of a calendar changes. */
const STEADY_SHAPES: readonly Statistic[] = ["not_number", "negative", "upper_case", "lower_case", "padded", "quoted"];
/** As a logarithm: the largest number that a calendar counts to before it starts again. */
const LONGEST_CYCLE = Math.log(366);

/** A calendar column or a batch number has one value at a time, or two across a zone's midnight, and moves on. */
function movesOn(all: readonly Dated[]): boolean {
  const filled = all.filter(({ summary }) => summary.filled);
  const past = filled.slice(0, -1);
  const usual = median(past.map(({ summary }) => summary.distinct));
  if (usual > 2) return false;
  const top = ({ summary }: Dated): string | undefined => summary.values[0]?.[0];
  if (usual > 1) return new Set(past.map(top)).size > 2;
  const steps = filled.slice(1).filter((one, index) => top(one) !== top(filled[index] ?? one));
  const isSplit = ({ summary }: Dated): boolean => summary.distinct === 2;
  const now = filled.at(-1);
  const turns = [...steps, ...(now && isSplit(now) ? [now] : [])];
  return steps.filter((step) => step !== now).length > 1 || turns.some(({ isMonthTurn }) => isMonthTurn);
}

/** `past` is oldest first. */
export function measuresFor(now: Dated, past: readonly Dated[]): Measure[] {
  const { summary } = now;
  const summaries = past.flatMap((one) => (one.summary.filled ? one.summary : []));
  if (!summaries.length) return missingMeasures();
  const shapes = shapeMeasures(summary, summaries);
  if (movesOn([...past, now])) {
    // The total in a table with one row a day moves on too.
    const isAmount = summary.isNumber && summaries.some(({ traits, mean }) => traits.fraction || mean > LONGEST_CYCLE);
    const sizes = isAmount && summaries.length >= LEAST_FOR_VALUES.several ? sizeMeasures(summary, summaries) : [];
    const steady = shapes.filter(({ statistic }) => STEADY_SHAPES.includes(statistic));
    return [...missingMeasures(), ...steady, ...sizes.filter(({ statistic }) => statistic === "size")];
  }
  const distinct = median(summaries.map((one) => one.distinct));
  const knowsValues = summaries.length >= LEAST_FOR_VALUES[distinct > 1 ? "several" : "single"];
  return [
    ...missingMeasures(),
    ...keyMeasures(summary, summaries),
    ...shapes,
    ...(knowsValues ? valueMeasures(summary, summaries) : []),
    ...(knowsValues || distinct > 2 ? sizeMeasures(summary, summaries) : []),
  ];
}
