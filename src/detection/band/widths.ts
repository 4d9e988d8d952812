import type { Measurement } from "../../series/point.ts";
import { DAY } from "../../time/duration.ts";
import { clamp, median } from "../numbers.ts";
import type { Seasonal } from "./model.ts";
import type { Moment } from "./moment.ts";
import { chanceDispersion, spreadAt, type Hours } from "./noise.ts";
import type { Span } from "./span.ts";
import type { Streak } from "./streak.ts";
import { STRETCH, type BandSettings } from "./types.ts";

/** How far a band reaches beyond its span, on the model's scale. */
export interface Widths {
  fall: number;
  rise: number;
  /** A fall that is an anomaly the second time running. */
  sag: number;
  /** The usual miss here in calm times, and now. */
  calmSpread: number;
  spread: number;
  /** Above 1 for quiet slots, which vary more for their size. */
  quietness: number;
  hours: Hours;
}

/** Changes smaller than these are never news: for rows, about a fifth either way. */
function leastWidths({ scale }: Seasonal, expected: number, { quantity }: BandSettings): [fall: number, rise: number] {
  if (scale.kind === "ratio") return quantity === "count" ? [0.24, 0.18] : [0.15, 0.15];
  const width =
    quantity === "percent" ? 1 + clamp(Math.min(expected, 100 - expected), 0, 50) / 10 : Math.abs(expected) * 0.15;
  return [width, width];
}

export function widthsOf(
  model: Seasonal,
  streak: Streak | undefined,
  at: number,
  moment: Moment,
  span: Span,
  settings: BandSettings,
): Widths {
  const { scale, noise, typical } = model;
  const ratio = scale.kind === "ratio";
  const daily = moment.parts === 1;
  const stretch = STRETCH[settings.sensitivity];
  const quietness = ratio ? clamp((typical + scale.pad) / (span.base + scale.pad), 1, 50) ** 0.25 : 1;
  const [leastFall, leastRise] = leastWidths(model, span.filled, settings);
  const calmSpread = Math.max(spreadAt(noise, moment), leastFall / 25) * quietness;
  const spread = calmSpread * (0.6 + 0.4 * noise.unrest);
  const hours = ratio && !daily && span.base < 0.4 * typical ? "quiet" : "busy";
  const { badFall = 0, badRise = 0 } = noise.extremes[hours] ?? {};

  // Bursts are commoner than slumps, so the top is looser once the spread is well known; but a double load
  // must show, so not beyond +50%.
  const looseness = clamp(noise.dispersionPoints / 3, 3, 8);
  const usualRise = ratio ? Math.min(looseness * spread, Math.max(0.4 * quietness, 2.5 * spread)) : 3 * spread;
  const fall = stretch * Math.max(leastFall * quietness, 3 * spread, (daily ? 1.4 : 2) * badFall * spread);
  const rise = stretch * Math.max(leastRise * quietness, usualRise, 1.6 * badRise * spread);
  const sag = daily ? fall : Math.max(0.6 * fall, stretch * leastFall * quietness);

  // The level drifts unseen during a gap or an incident. Allow for that, but never up to the incident's own level.
  const drift = 1.5 * spread * Math.sqrt(clamp((at - model.learnedAt - settings.spacingMs) / DAY, 0, 30));
  const held = median(streak?.shifts ?? []);
  const drifted = (width: number, side: number): number =>
    Math.max(width, Math.min(width + drift, held * side > 0 ? 0.6 * Math.abs(held) : Infinity));
  return {
    fall: drifted(model.sagging ? sag : fall, -1),
    rise: drifted(rise, 1),
    sag,
    calmSpread,
    spread,
    quietness,
    hours,
  };
}

/** How far a value can stray by chance alone, given how few rows it rests on. In the value's own units. */
export function chanceWidth(model: Seasonal, value: number, { rows }: Measurement, settings: BandSettings): number {
  const deviations = 4 * STRETCH[settings.sensitivity];
  if (model.scale.kind === "ratio") return deviations * Math.sqrt(chanceDispersion(model.noise) * value);
  if (settings.quantity !== "percent" || !rows) return 0;
  const share = clamp(value / 100, 0, 1);
  return 100 * (deviations * Math.sqrt((share * (1 - share)) / rows) + Math.min(0.5, deviations / 2 / rows));
}
