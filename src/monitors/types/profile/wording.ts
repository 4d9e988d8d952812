import type { Seen, Test } from "../../../detection/profile/examine.ts";
import { isGone, type Finding, type Flagged } from "../../../detection/profile/findings.ts";
import { sightings, usualSizes, type Statistic } from "../../../detection/profile/measures.ts";
import { rowsOf, rowsSized, type Summary } from "../../../detection/profile/summary.ts";
import type { Part, Trait } from "../../../queries/profile.ts";
import type { Point } from "../../../series/point.ts";
import { formatNumber, someOf } from "../../words.ts";

/* A finding in a sentence. */

/** A column in the bucket that is judged. */
export interface Described {
  /** Empty for whole rows. */
  name: string;
  summary: Summary;
  past: readonly Seen[];
  tests: readonly Test[];
  parts: readonly Part[];
  /** Only where channels may see the value. */
  nameOf(hash: string): string | undefined;
}

/** What values with a trait do, and what those without it do. */
const TRAITS: Record<Trait, [has: string, lacks: string]> = {
  null: ["is NULL", "is not NULL"],
  blank: ["is blank", "is not blank"],
  placeholder: ["is a placeholder, like N/A or a dash", "is no placeholder"],
  not_number: ["is not a finite number", "is a finite number"],
  negative: ["is negative", "is not negative"],
  zero: ["is zero", "is not zero"],
  fraction: ["has decimals", "is a whole number"],
  upper_case: ["has capital letters", "has no capital letters"],
  lower_case: ["has lower-case letters", "has no lower-case letters"],
  padded: ["starts or ends with a space", "has no space around it"],
  quoted: ["starts with a quotation mark", "is not in quotation marks"],
  digit_first: ["starts with a digit", "does not start with a digit"],
  digit_last: ["ends with a digit", "does not end with a digit"],
  dot: ["contains a full stop", "has no full stop"],
  comma: ["contains a comma", "has no comma"],
  dash: ["contains a hyphen", "has no hyphen"],
  slash: ["contains a slash", "has no slash"],
  colon: ["contains a colon", "has no colon"],
  at_sign: ["contains an @", "has no @"],
};

const MEASURES: Record<Exclude<Statistic, Trait> | "copies", string> = {
  repeats: "share that repeats a value",
  copies: "share of rows that are copies",
  gaps: "share of the sequence that is skipped",
  one_value: "share of the commonest value",
  new_values: "share of new values",
  mix: "share of one value",
  large: "share far above the usual size",
  small: "share far below the usual size",
  size: "typical size, as a multiple of the usual",
  length: "typical length, as a multiple of the usual",
  spread: "spread, as a multiple of the usual",
};

const isTrait = (statistic: string): statistic is Trait => Object.hasOwn(TRAITS, statistic);

/** What a series shows, for a chart's title. */
export function measureName(statistic: string | undefined): string {
  if (statistic === undefined) return "findings";
  return isTrait(statistic) ? `share that ${TRAITS[statistic][0]}` : MEASURES[statistic as keyof typeof MEASURES];
}

const code = (name: string): string => `\`${name}\``;

/** Never rounded to none or all. */
function percent(share: number): string {
  const fromEnd = 100 * Math.min(share, 1 - share);
  if (fromEnd > 0 && fromEnd < 0.1) return share < 0.5 ? "under 0.1%" : "over 99.9%";
  return `${Number((100 * share).toFixed(fromEnd < 2 ? 1 : 0))}%`;
}

const all = (share: number): string => (share === 1 ? "All" : percent(share));
const usually = (share: number): string => `usually ${share < 1e-4 ? "none" : percent(share)}`;
const roughly = (number: number): string => formatNumber(Number(number.toPrecision(2)));

/** A bucket's own rows move a ratio a little, so one near a power of ten is taken to be that. */
function times(logRatio: number): string {
  const tens = Math.abs(logRatio) / Math.LN10;
  const ratio = tens > 0.5 && Math.abs(tens - Math.round(tens)) < 0.1 ? 10 ** Math.round(tens) : 10 ** tens;
  if (logRatio > 0) return `about ${roughly(ratio)} times`;
  return ratio < 5 ? `about ${percent(1 / ratio)} of` : `about 1/${roughly(ratio)} of`;
}

function lengths(log: number, usualLog: number): string {
  const [now, usual] = [log, usualLog].map((one) => roughly(Math.exp(one)));
  return `${now} character${now === "1" ? "" : "s"} long; usually ${usual}`;
}

/** Changes that differ by less than this share are told as one. */
const ALIKE = 0.2;
const HINTING_SCORE = 2;
const MIX = { buckets: 14, values: 6 };

/** The shares of the commonest values, before and now. */
function sharesOf({ summary, past }: Described): { hash: string; before: number; after: number; isNew: boolean }[] {
  const [seen, recent] = [
    sightings(past.map((one) => one.summary)),
    past.slice(-MIX.buckets).map((one) => one.summary),
  ];
  const total = recent.reduce((sum, { filled }) => sum + filled, 0) || 1;
  return [...sightings([summary, ...recent]).keys()].map((hash) => ({
    hash,
    before: recent.reduce((sum, one) => sum + rowsOf(one, hash), 0) / total,
    after: rowsOf(summary, hash) / (summary.filled || 1),
    isNew: !seen.has(hash),
  }));
}

/** The values that moved most, before beside after. */
export function mixOf({ column, test }: Flagged<Described>): Point["mix"] {
  if (!["mix", "new_values", "one_value"].includes(test.measure.statistic)) return undefined;
  const shares = sharesOf(column).sort((a, b) => b.before - a.before || b.after - a.after);
  const moved = shares.toSorted((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before));
  let newValues = 0;
  const shown = shares.flatMap(({ hash, before, after, isNew }, rank) => {
    if (moved.findIndex((one) => one.hash === hash) >= MIX.values) return [];
    const unnamed = isNew ? `a new value${newValues++ ? ` (${newValues})` : ""}` : `usual value ${rank + 1}`;
    return { label: column.nameOf(hash) ?? unnamed, before, after };
  });
  const rest = (side: "before" | "after"): number => shown.reduce((left, one) => Math.max(0, left - one[side]), 1);
  const others = { label: "other values", before: rest("before"), after: rest("after") };
  return [...shown, ...(others.before + others.after > 0.001 ? [others] : [])].map(({ label, before, after }) => ({
    label,
    before: Math.round(1000 * before) / 10,
    after: Math.round(1000 * after) / 10,
  }));
}

function quoted(column: Described, hash: string | undefined): string | undefined {
  const name = hash && column.nameOf(hash);
  return name === undefined ? undefined : `"${name}"`;
}

function newValuesSentence(column: Described, { value, expected }: Test): string {
  const shares = sharesOf(column);
  const fresh = shares.filter(({ isNew }) => isNew);
  const [first] = fresh;
  const isOne = first !== undefined && first.after > 0.9 * value;
  const named = quoted(column, first?.hash);
  const what = isOne
    ? `one new value${named ? `, ${named}` : ""}`
    : `${column.summary.unlisted ? "" : `${fresh.length} `}new values${named ? `, such as ${named}` : ""}`;
  const [gone, alsoGone] = shares.filter(({ before, after }) => !after && before > value / 4);
  const start = `${all(value)} of ${code(column.name)} is ${what}`;
  if (!isOne || !gone || alsoGone || column.summary.unlisted || column.summary.isNumber)
    return `${start}; ${usually(expected)}`;
  const old = quoted(column, gone.hash) ?? "one of its usual values";
  return `${start}, and ${old} (${usually(gone.before)}) is gone: it may have been renamed`;
}

/** How far the sizes beyond the usual ones are from the usual size. */
function tailSentence({ name, summary, past, parts }: Described, { measure, value, expected }: Test): string {
  const summaries = past.map((one) => one.summary).filter((one) => rowsSized(one));
  const [low, high] = usualSizes(summaries);
  const isLarge = measure.statistic === "large";
  const beyond = parts.filter(({ size }) => size && (isLarge ? size.doublings > high : size.doublings < low));
  const mean = (pairs: [number, number][]): number =>
    pairs.reduce((sum, [logs]) => sum + logs, 0) / pairs.reduce((sum, [, rows]) => sum + rows, 0);
  const usual = mean(summaries.slice(-MIX.buckets).map((one) => [one.mean, 1]));
  const size = mean(beyond.map((part) => [part.size?.logSum ?? 0, part.rows]));
  if (!summary.isNumber) return `${all(value)} of ${code(name)} is about ${lengths(size, usual)}`;
  const isOne = beyond.some(({ distinct, rows }) => distinct === 1 && rows > 0.9 * value * rowsSized(summary));
  const what = `${isOne ? "one value, " : ""}${times(size - usual)} its usual size`;
  return `${all(value)} of ${code(name)} is ${what}; ${usually(expected)} of it is`;
}

function sentenceOf(column: Described, test: Test): string {
  const { measure, value, expected } = test;
  const { statistic } = measure;
  const name = code(column.name);
  if (isTrait(statistic)) {
    const [has, lacks] = TRAITS[statistic];
    const isOfLettered = "count" in measure && measure.count(column.summary)[1] < 0.9 * column.summary.filled;
    const whole = isOfLettered ? `the part of ${name} with letters` : name;
    if (value > expected) return `${all(value)} of ${whole} ${has}; ${usually(expected)}`;
    return `${all(1 - value)} of ${whole} ${lacks}; ${usually(1 - expected)}`;
  }
  switch (statistic) {
    case "repeats":
      return `${percent(value)} of rows ${column.name ? `repeat another row's ${name}` : "are copies of another row"}; ${usually(expected)}`;
    case "gaps":
      return `Rows seem to be missing: ${name} skips ${percent(value)} of its sequence; ${usually(expected)}`;
    case "size":
      return `${name} is ${times(value - expected)} its usual size`;
    case "length":
      return `${name} is typically ${lengths(value, expected)}`;
    case "spread":
      return `${name} varies much ${value > expected ? "more" : "less"} than usual: a typical value is within a factor of ${roughly(Math.exp(value))} of the middle one; usually ${roughly(Math.exp(expected))}`;
    case "large":
    case "small":
      return tailSentence(column, test);
    case "new_values":
      return newValuesSentence(column, test);
    case "one_value": {
      const top = quoted(column, column.summary.values[0]?.[0]);
      return `${all(value)} of ${name} is one value${top ? `, ${top}` : ""}; its commonest value usually has ${percent(expected)}`;
    }
    case "mix": {
      const hash = "value" in measure ? measure.value : undefined;
      const named = quoted(column, hash);
      const [isAbsent, almost] = [!rowsOf(column.summary, hash ?? ""), column.summary.unlisted > 0];
      const share = `usually has ${percent(expected)} of`;
      if (!named) {
        const now = isAbsent ? `is ${almost ? "almost " : ""}gone` : `has ${percent(value)} of the rows`;
        return `One of the usual values of ${name} ${now}; it ${share} ${isAbsent ? "the rows" : "them"}`;
      }
      if (isAbsent) return `No rows have ${name} = ${named}, which ${share} them`;
      return `${percent(value)} of ${name} is ${named}; ${usually(expected)}`;
    }
  }
}

/** Whether most of one column's listed rows now hold what only the other used to. */
function holdsValuesOf(column: Described, other: Described): boolean {
  const [own, theirs] = [column, other].map(({ past }) => sightings(past.map((one) => one.summary)));
  const moved = column.summary.values.filter(([hash]) => theirs?.has(hash) && !own?.has(hash));
  const rowsIn = (values: Summary["values"]): number => values.reduce((sum, [, rows]) => sum + rows, 0);
  return rowsIn(moved) > rowsIn(column.summary.values) / 2;
}

/** The earliest row with a trait that the column never used to have. */
export function onsetOf({ column, test }: Flagged<Described>): number | undefined {
  const { statistic } = test.measure;
  if (test.expected > 1e-4 || test.value < test.expected) return undefined;
  const [low, high] = usualSizes(column.past.map((one) => one.summary));
  const isOdd = ({ traits, size }: Part): boolean =>
    traits.some((trait) => trait === statistic) ||
    (size !== undefined &&
      ((statistic === "large" && size.doublings > high) || (statistic === "small" && size.doublings < low)));
  const firstAt = Math.min(...column.parts.filter(isOdd).map((part) => part.firstAt ?? Infinity));
  return Number.isFinite(firstAt) ? firstAt : undefined;
}

/** One sentence is true of both. */
function isAlike(a: Test, b: Test): boolean {
  const [first = 0, second = 0] = [a, b].map(({ value, expected }) => value - expected);
  const isNear = Math.abs(first - second) < ALIKE * Math.abs(first);
  return isNear && a.measure.statistic === b.measure.statistic && a.measure.statistic !== "mix";
}

export function describeFinding(finding: Finding<Described>): string {
  const { column, test, clearest, others } = finding;
  const swapped = others.find((one) => holdsValuesOf(column, one.column) || holdsValuesOf(one.column, column));
  const skipped = isGone(test) && others.find((one) => one.test.measure.statistic === "gaps");
  const rest = others.filter((one) => one !== swapped && one !== skipped && one.column.name);
  const alike = rest.filter((one) => isAlike(one.test, test));
  const listed = (some: typeof rest): string => someOf(some.map((one) => code(one.column.name)));
  // Other units are the usual cause of new decimals, also where the size alone is not out of bounds.
  const size = column.tests.find(({ measure, score }) => measure.statistic === "size" && score > HINTING_SCORE);
  const told = new Set([clearest, test, ...(clearest.measure.statistic === "fraction" && size ? [size] : [])]);
  const sentences = [
    ...(swapped ? [`${code(column.name)} and ${code(swapped.column.name)} seem to be swapped`] : []),
    ...[...told].map((one) => sentenceOf(column, one)),
    ...(skipped ? [sentenceOf(skipped.column, skipped.test)] : []),
    ...(rest.length && alike.length === rest.length ? [`The same goes for ${listed(rest)}`] : []),
    ...(alike.length < rest.length ? [`${listed(rest)} changed with it`] : []),
  ];
  return `${sentences.join(". ")}.`;
}
