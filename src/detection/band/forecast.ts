import type { Measurement } from "../../series/point.ts";
import { clamp } from "../numbers.ts";
import type { Seasonal } from "./model.ts";
import { momentOf, type Moment } from "./moment.ts";
import { chanceDispersion } from "./noise.ts";
import { peersOf, type Peers } from "./profile.ts";
import { across, gapBetween } from "./scale.ts";
import { occasionSpan, ordinarySpan, type Span } from "./span.ts";
import type { Streak } from "./streak.ts";
import { STRETCH, type Band, type BandSettings } from "./types.ts";
import { chanceWidth, widthsOf, type Widths } from "./widths.ts";
import { isZeroAlarming, zeroWeight } from "./zeros.ts";

/** A band, and the working that learning needs. */
export interface Forecast extends Band {
  moment: Moment;
  peers: Peers | undefined;
  span: Span;
  widths: Widths;
  zeroWeight: number;
  /** The band of an ordinary day, when an occasion has changed it. */
  ordinary?: { low: number; high: number };
}

export function forecast(
  model: Seasonal,
  streak: Streak | undefined,
  measurement: Measurement,
  settings: BandSettings,
): Forecast {
  const { scale } = model;
  const ratio = scale.kind === "ratio";
  const moment = momentOf(measurement.at, settings);
  const peers = peersOf(model.profile, moment, ratio);
  const usual = ordinarySpan(model, measurement.at, moment, peers, settings);
  const span = occasionSpan(model, moment, usual) ?? usual;
  const widths = widthsOf(model, streak, measurement.at, moment, usual, settings);
  const spareRows = settings.quantity === "count" ? 2 * STRETCH[settings.sensitivity] : 0;
  const widen = ({ from, to }: Span): { low: number; high: number } => ({
    low: Math.min(across(from, -widths.fall, scale), from - chanceWidth(model, from, measurement, settings)),
    high: Math.max(across(to, widths.rise, scale), to + chanceWidth(model, to, measurement, settings) + spareRows),
  });

  let { expected } = span;
  let { low, high } = widen(span);
  let weight = 0;
  if (ratio) {
    // The odds against no rows at all: from how many usually come, and from how often this slot has had none.
    const logOdds = Math.min(span.filled / (chanceDispersion(model.noise) + 1e-9), Math.log(1 / span.emptyShare));
    weight = zeroWeight(logOdds, settings);
    const alarming = isZeroAlarming(model.zeros, { at: measurement.at, weight, size: span.filled });
    if (alarming) expected ||= span.filled;
    low = alarming ? Math.max(low, Math.min(expected, scale.pad / 2)) : 0;
  } else if (settings.quantity === "percent") {
    [expected, low, high] = [clamp(expected, 0, 100), clamp(low, 0, 100), clamp(high, 0, 100)];
  }
  const shift = ratio && measurement.value === 0 ? undefined : gapBetween(measurement.value, usual.base, scale);
  const ordinary = span === usual ? undefined : widen(usual);
  return { expected, low, high, basis: span.basis, shift, moment, peers, span, widths, zeroWeight: weight, ordinary };
}
