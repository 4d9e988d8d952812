import type { Measurement } from "../../series/point.ts";
import { compact, median } from "../numbers.ts";
import { forecast } from "./forecast.ts";
import { withoutLevel } from "./learn.ts";
import type { Seasonal } from "./model.ts";
import { resetSlot } from "./profile.ts";
import { atLevel } from "./scale.ts";
import type { BandSettings } from "./types.ts";

/** A number shows its units with its first value, and that ratios do not suit it with its first negative one. */
export function fitScale(model: Seasonal, value: number, { quantity }: BandSettings): void {
  const { scale, profile, noise } = model;
  if (scale.kind !== "ratio" || value === 0) return;
  if (quantity === "number" && model.typical === 0) scale.pad = Math.abs(value) / 100;
  if (value > 0) return;
  for (const [slot, values] of Object.entries(profile.slots)) {
    profile.slots[Number(slot)] = values.map((each) => compact(atLevel(each, model.level, scale)));
  }
  for (const block of Object.values(noise.blocks)) {
    block.misses = block.misses.map((miss) => compact(miss * model.typical, 2));
    block.spread *= model.typical;
  }
  Object.assign(model, { level: 0, swing: 0, sightings: {}, repeats: {}, scale: { ...scale, kind: "difference" } });
}

export function shiftLevel(model: Seasonal, shift: number, at: number): void {
  const typical = Math.abs(atLevel(model.typical, shift, model.scale));
  Object.assign(model, { typical, level: model.level + shift, swing: 0, sagging: false, learnedAt: at, repeats: {} });
}

/** Makes the measurements' level normal. One that is empty, or came in an empty slot, changes only its own slot. */
export function rebaseSeasonal(model: Seasonal, measurements: readonly Measurement[], settings: BandSettings): void {
  for (const { value } of measurements) fitScale(model, value, settings);
  const ratio = model.scale.kind === "ratio";
  const points = measurements.map((measurement) => {
    const { shift, span, moment } = forecast(model, undefined, measurement, settings);
    return { value: measurement.value, slot: moment.slot, shift: ratio && span.base === 0 ? undefined : shift };
  });
  shiftLevel(model, median(points.flatMap(({ shift }) => shift ?? [])), measurements[0]?.at ?? 0);
  if (ratio && model.typical === 0) {
    // A table that was always empty has no shape to keep.
    model.typical = median(measurements.map(({ value }) => value));
    for (const slot of Object.keys(model.profile.slots))
      resetSlot(model.profile, Number(slot), withoutLevel(model, model.typical));
  }
  for (const { value, slot, shift } of points) {
    if (shift === undefined) resetSlot(model.profile, slot, withoutLevel(model, value));
  }
  delete model.zeros.run;
}
