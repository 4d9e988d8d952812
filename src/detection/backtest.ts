import type { Measurement } from "../series/point.ts";
import { SECOND } from "../time/duration.ts";
import { judgeSilence, learnWrite, startArrival, type ArrivalSettings, type ArrivalVerdict } from "./arrival.ts";
import { judgeBand, learnBand, startBand, type BandSettings, type BandVerdict } from "./band.ts";

type Judged = Measurement & BandVerdict & { inconclusive?: boolean };

/** Judges each measurement, oldest first, from the earlier ones only. */
export function backtestBand(measurements: readonly Measurement[], settings: BandSettings): Judged[] {
  const model = startBand();
  return measurements.map((measurement) => {
    const verdict = judgeBand(model, measurement, settings);
    const inconclusive = learnBand(model, measurement, verdict, settings);
    return inconclusive ? { ...measurement, ...verdict, inconclusive } : { ...measurement, ...verdict };
  });
}

/** `value` is the seconds since the last write. */
type Silence = { at: number; value: number } & ArrivalVerdict;

/** Judges the silence at each clock multiple of `everyMs` from the first write to the last. Writes are oldest first. */
export function backtestArrival(writes: readonly number[], everyMs: number, settings: ArrivalSettings): Silence[] {
  const model = startArrival();
  const points: Silence[] = [];
  for (const [index, write] of writes.entries()) {
    learnWrite(model, write);
    const until = writes[index + 1] ?? write + 1;
    for (let at = Math.ceil(write / everyMs) * everyMs; at < until; at += everyMs) {
      points.push({ at, value: (at - write) / SECOND, ...judgeSilence(model, at, settings) });
    }
  }
  return points;
}
