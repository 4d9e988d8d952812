import type { Measurement } from "../../series/point.ts";
import { DAY } from "../../time/duration.ts";
import { isWeekend } from "../calendar.ts";
import { clamp, compact, median, remember } from "../numbers.ts";
import type { Forecast } from "./forecast.ts";
import type { Seasonal } from "./model.ts";
import { learnDispersion, learnExtreme, learnMiss, learnUnrest } from "./noise.ts";
import { learnOccasions } from "./occasions.ts";
import { keepsLocalTime, learnSlot, resetSlot } from "./profile.ts";
import { atLevel, gapBetween } from "./scale.ts";
import type { Streak } from "./streak.ts";
import { isOutside, type BandSettings } from "./types.ts";
import { learnRows, learnZero } from "./zeros.ts";

/** The share of a miss that the level takes up in a day, and the swing at once. */
const LEVEL_RATE = 0.15;
const SWING_RATE = 0.75;
/** A flagged point this many spreads out was a fault, and says nothing of the noise. */
const PLAIN_FAULT = 12;

export const withoutLevel = (model: Seasonal, value: number): number => atLevel(value, -model.level, model.scale);

/** Keeps the records that every point adds to, flagged or not: empty runs, occasions and bad days. */
export function noteMeasurement(
  model: Seasonal,
  streak: Streak | undefined,
  { at, value }: Measurement,
  seen: Forecast,
  settings: BandSettings,
): void {
  const { moment, peers, span, widths, expected } = seen;
  const { scale } = model;
  const ratio = scale.kind === "ratio";
  const gap = gapBetween(value, span.base, scale);
  const departure = gapBetween(value, clamp(value, span.from, span.to), scale);
  model.sagging = moment.parts > 1 && departure < -widths.sag;
  if (!peers || (ratio && value < 0)) return;
  if (span.mayHaveMoved && Math.abs(gap) < Math.LN2) keepsLocalTime(model.profile, at, moment, settings);
  if (ratio && value === 0) learnZero(model.zeros, { at, weight: seen.zeroWeight, size: expected });
  else if (ratio) {
    const stray = expected === 0 && peers.others.length === 0 && !streak && !seen.ordinary;
    learnRows(model.zeros, at, stray ? value : 0, 5 * scale.pad);
  }
  if (!peers.own) return;

  if (at - (streak?.since ?? at) < 4 * DAY) {
    // An occasion with a pattern needs to stand out only half as much to keep it.
    const standsOut = seen.ordinary ? isOutside(2 * value - span.base, seen.ordinary) : isOutside(value, seen);
    learnOccasions(model.sightings, moment, standsOut ? [moment.day, withoutLevel(model, value), gap] : undefined);
  }
  // An incident counts once, by its first point, so that a long one cannot widen the band.
  if (streak || widths.spread === 0 || (ratio && (value === 0 || span.base === 0))) return;
  const spreads = departure / widths.spread;
  const isPlainFault = Math.abs(spreads) > PLAIN_FAULT && isOutside(value, seen);
  learnExtreme(model.noise, widths.hours, moment.day, isPlainFault ? 0 : spreads);
  if (!model.sagging) learnUnrest(model.noise, gapBetween(value, expected, scale) / widths.calmSpread);
}

/** Learns from a point that was normal. */
export function learnNormal(model: Seasonal, { at, value }: Measurement, seen: Forecast, settings: BandSettings): void {
  const { moment, peers, span } = seen;
  const { scale, noise } = model;
  const ratio = scale.kind === "ratio";
  delete model.repeats[moment.slot];
  model.learnedAt = at;
  if (seen.ordinary && isOutside(value, seen.ordinary)) return;
  const ordinary = !moment.holiday || settings.spacingMs >= 2 * DAY;
  if (ordinary) learnSlot(model.profile, moment, withoutLevel(model, value), ratio);
  // The first Sunday has only Saturday to go by, which says little about noise.
  const comparable = ordinary && peers && (peers.own || !isWeekend(moment.day));
  if (comparable && ratio && span.base > 0) learnDispersion(noise, value, seen.expected || span.base);
  if (ratio && value === 0) return;

  const days = Math.min(1, settings.spacingMs / DAY);
  model.typical += (Math.abs(value) - model.typical) * (model.typical === 0 ? 1 : days / 7);
  if (!peers || (ratio && span.base === 0) || moment.holiday === "on") return;
  // While a slot's peers disagree, the nearest of them is taken to be the right one.
  const gapAt = (level: number): number =>
    [peers.usual, ...peers.others]
      .map((peer) => gapBetween(value, atLevel(peer, level, scale), scale))
      .reduce((nearest, gap) => (Math.abs(gap) < Math.abs(nearest) ? gap : nearest));
  if (comparable) learnMiss(noise, moment, gapAt(span.level) / seen.widths.quietness);
  if (!peers.own || model.sagging) return;

  const gap = gapAt(model.level);
  // A quiet slot, or a handful of rows, says little of the level.
  const weight = ratio ? Math.min(1, (2 * span.base) / model.typical, span.base / (10 * noise.dispersion + 1e-9)) : 1;
  const drift = ordinary ? LEVEL_RATE * days * weight * gap : 0;
  model.swing += SWING_RATE * weight * (gap - model.swing) - drift;
  model.level += drift;
}

/** A slot that is flagged three weeks running at much the same value, while the rest of the week is fine, has changed for good. */
export function learnRepeat(model: Seasonal, streak: Streak, { at, value }: Measurement, seen: Forecast): void {
  const { moment, span } = seen;
  const repeats = model.repeats[moment.slot] ?? [];
  if (at - streak.since >= 3 * DAY || repeats.some(([day]) => day === moment.day)) return;
  if (model.scale.kind === "ratio" && value < 0) return;
  remember((model.repeats[moment.slot] = repeats), [moment.day, compact(withoutLevel(model, value))], 3);
  const values = repeats.map(([, each]) => each);
  const change = gapBetween(median(values), withoutLevel(model, span.base), model.scale);
  if (values.length < 3 || gapBetween(Math.max(...values), Math.min(...values), model.scale) > Math.abs(change) / 2)
    return;
  resetSlot(model.profile, moment.slot, median(values));
  delete model.repeats[moment.slot];
}
