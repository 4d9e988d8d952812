import type { Measurement } from "../../series/point.ts";
import { DAY } from "../../time/duration.ts";
import { DAYS_A_WEEK } from "../calendar.ts";
import { median, remember, roughly } from "../numbers.ts";
import { across, gapBetween, type Scale } from "./scale.ts";
import { STRETCH, type Band, type BandSettings } from "./types.ts";

/** A whole table's row count: where it last stood, and how it has moved from run to run. */
export interface Total {
  at: number;
  value: number;
  /** For each recent day: its largest fall as a log ratio, its largest rise in rows, and its net growth in rows. */
  days: { day: number; fall: number; rise: number; growth: number }[];
}

/** The pad lets a small lookup table gain or lose a row or two. */
const SCALE: Scale = { kind: "ratio", pad: 10 };
/** Log ratios that are never news: a loss of a tenth, and a gain of a third. */
const LEAST_FALL = 0.1;
const LEAST_RISE = 0.3;
/** A fall may be this many times one that the table has made before. */
const FALL_ROOM = 1.5;
/** Long enough to see a monthly purge twice. */
const DAYS_KEPT = 70;
/** A move is a habit if it comes more than once in so many days. In the first few days once is enough. */
const HABIT_DAYS = 21;
const FIRST_DAYS = 3;

export const startTotal = ({ at, value }: Measurement): Total => ({ at, value, days: [] });

/** The largest move that the table makes as a habit, so that the odd fault sets no precedent. */
function precedent(values: number[]): number {
  const times = values.length <= FIRST_DAYS ? 1 : 1 + Math.ceil(values.length / HABIT_DAYS);
  return values.filter((value) => value > 0).sort((a, b) => b - a)[times - 1] ?? 0;
}

export function totalBand(model: Total, { at, value }: Measurement, { sensitivity }: BandSettings): Band {
  const stretch = STRETCH[sensitivity];
  const elapsedDays = (at - model.at) / DAY;
  const recent = model.days.slice(-DAYS_A_WEEK - 1);
  const perDay = median(recent.slice(1).map(({ day, growth }, index) => growth / (day - (recent[index]?.day ?? 0))));
  const growth = Math.max(0, perDay * elapsedDays);
  const expected = model.value + growth;
  const fall = stretch * Math.max(LEAST_FALL, FALL_ROOM * precedent(model.days.map((day) => day.fall)));
  const step = Math.max(growth, precedent(model.days.map((day) => day.rise)));
  // A table that is emptied as a habit may be found empty; any other may not.
  const floor = across(model.value, -fall, SCALE);
  const low = fall > 1 && floor < 1 ? 0 : Math.max(Math.min(1, model.value), floor);
  const high = Math.max(across(expected, stretch * LEAST_RISE, SCALE), model.value + (1 + stretch) * step);
  return {
    expected,
    low,
    high,
    basis: "Recent runs",
    shift: value === 0 ? undefined : gapBetween(value, expected, SCALE),
  };
}

function dayOf(model: Total, at: number): Total["days"][number] {
  const day = Math.floor(at / DAY);
  const last = model.days.at(-1);
  if (last?.day === day) return last;
  const entry = { day, fall: 0, rise: 0, growth: 0 };
  remember(model.days, entry, DAYS_KEPT);
  return entry;
}

/** Notes a move that the table made and undid, or made and kept, as something that it does. */
export function noteMove(model: Total, { at, value }: Measurement): void {
  const day = dayOf(model, at);
  day.fall = Math.max(day.fall, roughly(gapBetween(model.value, value, SCALE)));
  day.rise = Math.max(day.rise, roughly(value - model.value));
}

export function learnTotal(model: Total, measurement: Measurement): void {
  noteMove(model, measurement);
  dayOf(model, measurement.at).growth += measurement.value - model.value;
  moveTotal(model, measurement);
}

export function moveTotal(model: Total, { at, value }: Measurement): void {
  Object.assign(model, { at, value });
}
