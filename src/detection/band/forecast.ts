import type { Measurement } from "../../series/point.ts";
import { clamp } from "../numbers.ts";
import type { Seasonal } from "./model.ts";
import { momentOf } from "./moment.ts";
import { dispersionOf } from "./noise.ts";
import { peersOf, type Peers } from "./profile.ts";
import { gapBetween, isEmpty } from "./scale.ts";
import { occasionSpan, ordinarySpan, type Span } from "./span.ts";
import type { Streak } from "./streak.ts";
import type { Band, BandSettings } from "./types.ts";
import { ALL, limitBeyond, type Case } from "./widths.ts";
import { isZeroAlarming, zeroWeight } from "./zeros.ts";

/** A band, and the working that learning needs. */
export interface Forecast extends Band, Case {
  peers: Peers | undefined;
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
  const { at, value } = measurement;
  const moment = momentOf(at, settings);
  const peers = peersOf(model.profile, moment, scale);
  const usual = ordinarySpan(model, measurement, moment, peers, settings);
  const span = occasionSpan(model, moment, usual) ?? usual;
  const seen = { model, streak, measurement, moment, span, settings };
  const widen = ({ from, to }: Span): { low: number; high: number } => ({
    low: limitBeyond(seen, from, "fall"),
    high: limitBeyond(seen, to, "rise"),
  });

  let { expected } = span;
  let { low, high } = widen(span);
  let weight = 0;
  if (scale.kind === "ratio") {
    // The odds against no rows at all: from how many usually come, and from how often this slot has had none.
    const logOdds = Math.min(span.filled && span.filled / dispersionOf(model.noise), Math.log(1 / span.emptyShare));
    weight = zeroWeight(logOdds, settings);
    const alarming = isZeroAlarming(model.zeros, at, weight);
    if (alarming) expected ||= span.filled;
    low = alarming ? Math.max(low, Math.min(expected, scale.pad / 2)) : 0;
  } else if (settings.quantity === "percent") {
    [expected, low, high] = [clamp(expected, 0, ALL), clamp(low, 0, ALL), clamp(high, 0, ALL)];
  }
  const shift = isEmpty(value, scale) ? undefined : gapBetween(value, usual.base, scale);
  const ordinary = span === usual ? undefined : widen(usual);
  return {
    model,
    streak,
    measurement,
    moment,
    span,
    settings,
    expected,
    low,
    high,
    basis: span.basis,
    shift,
    peers,
    zeroWeight: weight,
    ordinary,
  };
}
