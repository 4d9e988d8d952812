/**
 * How values are compared. Counts and other amounts that are never negative differ by ratios, so that growth lifts a
 * quiet Sunday and a busy Monday alike; `pad` keeps ratios finite near zero. Anything else differs by subtraction.
 * A "gap" is the log of such a ratio, or such a difference.
 */
export interface Scale {
  kind: "ratio" | "difference";
  pad: number;
}

/** Two rows of padding, so that one row against three is no threefold change. */
export const COUNT_SCALE: Readonly<Scale> = { kind: "ratio", pad: 2 };

export function gapBetween(value: number, base: number, { kind, pad }: Scale): number {
  return kind === "ratio" ? Math.log((Math.max(0, value) + pad) / (Math.max(0, base) + pad)) : value - base;
}

/** The value that lies a gap away from a base. */
export function across(base: number, gap: number, { kind, pad }: Scale): number {
  return kind === "ratio" ? Math.max(0, base + (base + pad) * Math.expm1(gap)) : base + gap;
}

/** A value at another level. Nothing stays nothing, however much a table grows. */
export function atLevel(value: number, level: number, { kind }: Scale): number {
  return kind === "ratio" ? value * Math.exp(level) : value + level;
}

/** Of one or more candidates, the one with the smallest gap from a value. */
export function nearest(value: number, candidates: number[], scale: Scale): number {
  const distance = (candidate: number): number => Math.abs(gapBetween(value, candidate, scale));
  return candidates.reduce((best, each) => (distance(each) < distance(best) ? each : best));
}

/** No rows, on a scale where that is no level at all. */
export const isEmpty = (value: number, { kind }: Scale): boolean => kind === "ratio" && value === 0;
