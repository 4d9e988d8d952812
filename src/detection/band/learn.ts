import { DAY, WEEK } from "../../time/duration.ts";
import { clamp, compact, median, remember } from "../numbers.ts";
import { addEvidence, isSuspect } from "./evidence.ts";
import type { Forecast } from "./forecast.ts";
import { withoutLevel } from "./model.ts";
import {
  learnDispersion,
  learnExtreme,
  learnMiss,
  learnSwing,
  learnUnrest,
  refreshSpread,
  startNoise,
} from "./noise.ts";
import { learnOccasions } from "./occasions.ts";
import { keepsLocalTime, learnSlot, onLikeDays, resetSlot } from "./profile.ts";
import { gapBetween, isEmpty } from "./scale.ts";
import { isOutside } from "./types.ts";
import { chanceVariance, deviationOf, smallness } from "./widths.ts";
import { learnRows, learnZero } from "./zeros.ts";

/** The share of a miss that the level takes up in a day, and the swing at once. */
const LEVEL_RATE = 0.15;
const SWING_RATE = 0.9;
/** An incident older than this is one long fault, and says nothing of single weekdays or days of the month. */
const LONG_INCIDENT_MS = 3 * DAY;
/** A slot that is flagged so many weeks running at much the same value has changed for good. */
const WEEKS_TO_RELEARN = 3;

const inLongIncident = ({ streak, measurement }: Forecast): boolean =>
  streak !== undefined && measurement.at - streak.since >= LONG_INCIDENT_MS;

/** Keeps the records that every point adds to, flagged or not: empty runs, occasions, evidence and bad days. */
export function noteMeasurement(seen: Forecast, isLearning: boolean): void {
  const { model, streak, measurement, moment, peers, span, expected } = seen;
  const [{ scale }, { at, value }] = [model, measurement];
  if (!peers || (scale.kind === "ratio" && value < 0)) return;
  if (span.mayHaveMoved && Math.abs(gapBetween(value, span.base, scale)) < Math.LN2)
    keepsLocalTime(model.profile, at, moment, seen.settings);
  if (isEmpty(value, scale)) learnZero(model.zeros, { at, weight: seen.zeroWeight, size: expected });
  else if (scale.kind === "ratio")
    learnRows(model.zeros, at, span.base === 0 && !streak && !seen.ordinary ? value : 0, scale);
  if (isLearning || !peers.own) return;

  const { low, high } = seen.ordinary ?? seen;
  if (!inLongIncident(seen))
    learnOccasions(model.sightings, moment, withoutLevel(model, value), value - clamp(value, low, high));
  if (isEmpty(value, scale) || isEmpty(expected, scale)) return;
  const departure = gapBetween(value, clamp(value, span.from, span.to), scale);
  const wasSuspect = isSuspect(model.evidence);
  model.evidence = addEvidence(model.evidence, departure, deviationOf(seen));
  // An incident counts once, by its first point, so that a long one cannot widen the band.
  if (streak || wasSuspect) return;
  const miss = gapBetween(value, span.filled, scale) / smallness(seen);
  if (!isOutside(value, seen)) learnMiss(model.noise, miss, moment.parts);
  learnUnrest(model.noise, miss);
  learnExtreme(model.noise, moment.day, departure / smallness(seen));
}

/** The first noise comes from comparing all the points so far with each other, so that an odd one is outvoted. */
function compareFirstPoints({ model, moment: { day, parts }, measurement, settings }: Forecast): void {
  const { profile, noise, scale } = model;
  if (day === noise.day) return;
  Object.assign(noise, startNoise());
  for (const [slot, values] of Object.entries(profile.slots)) {
    const alike = onLikeDays(profile, Number(slot), parts);
    for (const [index, value] of values.entries()) {
      if (isEmpty(value, scale)) continue;
      const others = [...alike, ...values.toSpliced(index, 1)].filter((other) => !isEmpty(other, scale));
      if (others.length < 2) continue;
      const usual = median(others);
      const gap = gapBetween(value, usual, scale);
      learnMiss(noise, gap, parts);
      // A day of many buckets has a worst one that the spread does not show.
      if (parts > 1) learnExtreme(noise, Math.floor(Number(slot) / parts), gap);
      learnDispersion(noise, value - usual, chanceVariance(model, usual, measurement.rows, settings));
    }
  }
  refreshSpread(noise);
  noise.day = day;
}

/** Learns from a point that was normal, or that came before there was a band. */
export function learnNormal(seen: Forecast, isLearning: boolean): void {
  const { model, measurement, moment, peers, span, settings } = seen;
  const [{ scale, noise }, { at, value }] = [model, measurement];
  delete model.repeats[moment.slot];
  model.learnedAt = at;
  if (isSuspect(model.evidence) || (seen.ordinary && isOutside(value, seen.ordinary))) return;
  const ordinary = !moment.holiday;
  if (ordinary) learnSlot(model.profile, moment, withoutLevel(model, value), scale);
  if (isLearning) return compareFirstPoints(seen);
  const usual = seen.expected || span.base;
  if (ordinary && usual)
    learnDispersion(noise, value - usual, chanceVariance(model, usual, measurement.rows, settings));
  if (!peers?.own || isEmpty(value, scale) || isEmpty(seen.expected, scale) || moment.holiday === "on") return;

  const rows = settings.quantity === "count" ? span.base : (measurement.rows ?? 0);
  model.usualRows += (rows - model.usualRows) * (model.usualRows ? Math.min(1, settings.spacingMs / WEEK) : 1);
  const gap = gapBetween(value, span.base, scale);
  const drift = ordinary ? LEVEL_RATE * Math.min(1, settings.spacingMs / DAY) * gap : 0;
  learnSwing(noise, model.swing, gap);
  model.swing += SWING_RATE * (gap - model.swing) - drift;
  model.level += drift;
}

/** Learns from a flagged point, if its slot alone has changed while the rest of the week is fine. */
export function learnRepeat(seen: Forecast): void {
  const { model, measurement, moment, span } = seen;
  const { scale } = model;
  const repeats = model.repeats[moment.slot] ?? [];
  if (inLongIncident(seen) || repeats.some(([day]) => day === moment.day)) return;
  if (scale.kind === "ratio" && measurement.value < 0) return;
  model.repeats[moment.slot] = repeats;
  remember(repeats, [moment.day, compact(withoutLevel(model, measurement.value))], WEEKS_TO_RELEARN);
  const values = repeats.map(([, each]) => each);
  const change = gapBetween(median(values), withoutLevel(model, span.base), scale);
  const scatter = gapBetween(Math.max(...values), Math.min(...values), scale);
  if (values.length < WEEKS_TO_RELEARN || scatter > Math.abs(change) / 2) return;
  resetSlot(model.profile, moment.slot, median(values));
  delete model.repeats[moment.slot];
}
