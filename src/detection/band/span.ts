import type { Measurement } from "../../series/point.ts";
import { SATURDAY, SUNDAY } from "../calendar.ts";
import { median } from "../numbers.ts";
import { withoutLevel, type Seasonal } from "./model.ts";
import { describePeers, spansDays, type Moment } from "./moment.ts";
import { swingKept } from "./noise.ts";
import { patternOf } from "./occasions.ts";
import { anyPeers, clockSteps, lengthShare, usualNear, type Peers } from "./profile.ts";
import { atLevel, gapBetween, isEmpty, nearest } from "./scale.ts";
import type { BandSettings } from "./types.ts";
import { strayRows } from "./zeros.ts";

/** The values that the calendar alone would explain, before any allowance for noise. */
export interface Span {
  expected: number;
  from: number;
  to: number;
  basis: string;
  /** The level, with as much of the swing as is expected to last. */
  level: number;
  /** The slot's usual value when it has rows: at that level, and without the swing. */
  filled: number;
  base: number;
  /** The share of its peers that were empty. */
  emptyShare: number;
  /** Whether this slot's rows may have moved by an hour at a clock change. */
  mayHaveMoved?: boolean;
}

/** How far a day may go towards a weekend's value, and the least share of that which it may then have. */
const ON_HOLIDAY = { reach: 1, least: 0.64 };
const NEAR_HOLIDAY = { reach: 0.6, least: 0.9 };
/** A log ratio between neighbouring slots that no ordinary rise or fall of the day reaches. */
const SHARP_EDGE = 1.5;

function allow(span: Span, value: number): void {
  span.from = Math.min(span.from, value);
  span.to = Math.max(span.to, value);
}

/** Stretches a span a share of the way to the slot that lies some slots away. */
function reachTowards(span: Span, { profile, scale }: Seasonal, moment: Moment, steps: number, share: number): void {
  const usual = usualNear(profile, moment, steps);
  if (usual === undefined) return;
  allow(span, span.filled + share * (atLevel(usual, span.level, scale) - span.filled));
  if (share === 1 && usual === 0) span.emptyShare = 1;
}

/** A holiday may be like a working day, like a weekend, or somewhat less than either; its neighbours less so. */
function allowForHoliday(span: Span, model: Seasonal, moment: Moment): void {
  const { reach, least } = moment.holiday === "near" ? NEAR_HOLIDAY : ON_HOLIDAY;
  for (const weekday of [SATURDAY, SUNDAY])
    reachTowards(span, model, moment, (weekday - moment.weekday) * moment.parts, reach);
  span.basis = describePeers(moment, moment.holiday === "on" ? "Public holidays" : "Days around public holidays");
  if (model.scale.kind === "ratio") span.from *= least;
}

/** What the weekly shape, the holidays and the clock changes make of a moment. */
export function ordinarySpan(
  model: Seasonal,
  { at, value }: Measurement,
  moment: Moment,
  peers: Peers | undefined,
  settings: BandSettings,
): Span {
  const { scale, profile } = model;
  const { usual: candidates, emptyShare } = peers ?? anyPeers(profile);
  // A band around them all would let one odd week open it to everything in between.
  const usual = isEmpty(value, scale) ? median(candidates) : nearest(withoutLevel(model, value), candidates, scale);
  const level = model.level + model.swing * swingKept(model.noise, settings);
  const [base, filled] = [atLevel(usual, model.level, scale), atLevel(usual, level, scale)];
  const expected = scale.kind === "ratio" && emptyShare > 1 / 2 ? 0 : filled;
  const basis = describePeers(moment, peers?.own ? undefined : "Recent days");
  const span: Span = { expected, from: filled, to: filled, basis, level, filled, base, emptyShare };

  // A swing may end as suddenly as it began.
  allow(span, base);
  if (scale.kind === "ratio") {
    allow(span, filled * lengthShare(at, settings));
    if (usual === 0) allow(span, strayRows(model.zeros, at));
    const steps = clockSteps(profile, at, moment, settings);
    span.mayHaveMoved =
      steps !== 0 && Math.abs(gapBetween(usualNear(profile, moment, steps) ?? usual, usual, scale)) > SHARP_EDGE;
    if (span.mayHaveMoved) reachTowards(span, model, moment, steps, 1);
  }
  if (moment.holiday) allowForHoliday(span, model, moment);
  if (spansDays(settings)) span.basis = "Recent periods";
  return span;
}

/** The span on a day of the month, or a holiday, that has stood out before. Undefined on any other day. */
export function occasionSpan({ sightings, scale }: Seasonal, moment: Moment, ordinary: Span): Span | undefined {
  let span: Span | undefined;
  for (const occasion of moment.occasions) {
    const pattern = patternOf(sightings, occasion, moment);
    if (!pattern) continue;
    span ??= { ...ordinary };
    span.basis = describePeers(moment, occasion.basis);
    const values = pattern.values.map((value) => atLevel(value, ordinary.level, scale));
    if (occasion.certain && values.length > 1) span.expected = median(values);
    if (pattern.due)
      Object.assign(span, { from: span.expected, to: span.expected, filled: span.expected, emptyShare: 0 });
    if (values.includes(0)) span.emptyShare = 1;
    for (const value of values) allow(span, value);
  }
  return span;
}
