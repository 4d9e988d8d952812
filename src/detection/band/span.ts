import { DAY, HOUR } from "../../time/duration.ts";
import { SATURDAY, SUNDAY } from "../calendar.ts";
import { clamp, median } from "../numbers.ts";
import type { Seasonal } from "./model.ts";
import { describePeers, type Moment } from "./moment.ts";
import { spreadAt } from "./noise.ts";
import { patternOf } from "./occasions.ts";
import { anyPeers, clockSteps, lengthShare, usualNear, type Peers } from "./profile.ts";
import { across, atLevel, gapBetween } from "./scale.ts";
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
  mayHaveMoved: boolean;
}

const SWING_KEPT = 0.8;
/** In spreads. Without a limit, a loss that starts in the loose hours of the night would be followed into the day. */
const LONGEST_SWING = 7;
const HOLIDAY_MARGIN = 0.45;
const NEAR_HOLIDAY_MARGIN = 0.1;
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
  const [other, { filled }] = [atLevel(usual, span.level, scale), span];
  // Of a share of the ratio and a share of the difference, the shorter reach.
  allow(
    span,
    other > filled
      ? across(filled, share * gapBetween(other, filled, scale), scale)
      : filled + share * (other - filled),
  );
  if (share === 1 && other === 0) span.emptyShare = 1;
}

/** A holiday may be like a working day, like a weekend, or somewhat beyond either; its neighbours less so. */
function allowForHoliday(span: Span, model: Seasonal, moment: Moment): void {
  const near = moment.holiday === "near";
  for (const weekday of [SATURDAY, SUNDAY]) {
    reachTowards(span, model, moment, (weekday - moment.weekday) * moment.parts, near ? 0.6 : 1);
  }
  span.basis = describePeers(moment, moment.holiday === "on" ? "Public holidays" : "Days around public holidays");
  if (model.scale.kind !== "ratio") return;
  const margin = near ? NEAR_HOLIDAY_MARGIN : HOLIDAY_MARGIN;
  span.from *= Math.exp(-margin);
  span.to *= Math.exp(margin / 2);
}

/** What the weekly shape, the holidays and the clock changes make of a moment. */
export function ordinarySpan(
  model: Seasonal,
  at: number,
  moment: Moment,
  peers: Peers | undefined,
  settings: BandSettings,
): Span {
  const { scale, profile } = model;
  const { usual, others, emptyShare } = peers ?? anyPeers(profile);
  const limit = moment.parts === 1 ? Infinity : LONGEST_SWING * spreadAt(model.noise, moment);
  const level = model.level + clamp(model.swing * SWING_KEPT, -limit, limit);
  const [base, filled] = [atLevel(usual, model.level, scale), atLevel(usual, level, scale)];
  const expected = scale.kind === "ratio" && emptyShare > 0.5 ? 0 : filled;
  const basis = describePeers(moment, peers?.own ? undefined : "Recent days");
  const span: Span = {
    expected,
    from: filled,
    to: filled,
    basis,
    level,
    filled,
    base,
    emptyShare,
    mayHaveMoved: false,
  };

  // A swing may end as suddenly as it began.
  allow(span, base);
  for (const other of others) allow(span, atLevel(other, level, scale));
  // The day's rise and fall come a little earlier or later, and a narrow bucket can lie at either end of its hour.
  const slip = settings.spacingMs < 0.9 * HOUR ? 0.6 : 0.15;
  if (moment.parts > 12) for (const steps of [-1, 1]) reachTowards(span, model, moment, steps, slip);
  if (scale.kind === "ratio") {
    allow(span, filled * lengthShare(at, settings));
    if (usual === 0) allow(span, strayRows(model.zeros, at));
    const steps = clockSteps(profile, at, moment, settings);
    span.mayHaveMoved =
      steps !== 0 && Math.abs(gapBetween(usualNear(profile, moment, steps) ?? usual, usual, scale)) > SHARP_EDGE;
    if (span.mayHaveMoved) reachTowards(span, model, moment, steps, 1);
  }
  if (moment.holiday) allowForHoliday(span, model, moment);
  if (settings.spacingMs >= 2 * DAY) span.basis = "Recent periods";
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
    const values = pattern.seen.map(([, value]) => atLevel(value, ordinary.level, scale));
    if (occasion.certain && values.length > 1) span.expected = median(values);
    if (pattern.due)
      Object.assign(span, { from: span.expected, to: span.expected, filled: span.expected, emptyShare: 0 });
    if (values.includes(0)) span.emptyShare = 1;
    // A peak may be a batch of its own, or a multiple of whatever that weekday brings.
    for (const value of values) allow(span, value);
    for (const [, , gap] of pattern.seen) allow(span, across(ordinary.filled, gap, scale));
  }
  return span;
}
