import { groups, max, min } from "d3-array";
import { area, curveStep, line } from "d3-shape";
import type { Range } from "../time/ranges.ts";
import type { ChartPoint } from "./chart.ts";
import { COLOURS } from "./theme.ts";

/** The plotting area in pixels, and where a time or a value falls in it. */
export interface Plot {
  left: number;
  right: number;
  top: number;
  bottom: number;
  x: (at: number) => number;
  /** Gives the edge for a value that is off the scale. */
  y: (value: number) => number;
  domain: readonly [number, number];
}

/** Points this close together are drawn as one column: a phone could not tell them apart, and they swell the file. */
const COLUMN = 3;

/** Stretches of points with no gap between them. Gaps are merged and sorted. */
export function splitAtGaps(points: readonly ChartPoint[], gaps: readonly Range[]): ChartPoint[][] {
  let passed = 0;
  const stretchOf = ({ at }: ChartPoint): number => {
    while ((gaps[passed]?.at ?? Infinity) < at) passed++;
    return passed;
  };
  return groups(points, stretchOf).map(([, stretch]) => stretch);
}

function columns(points: readonly ChartPoint[], { x }: Plot): [number, ChartPoint[]][] {
  return groups(points, ({ at }) => Math.round(x(at) / COLUMN) * COLUMN);
}

export function isToScale(value: number | undefined, { domain }: Plot): boolean {
  return value !== undefined && value >= domain[0] && value <= domain[1];
}

export function box(left: number, top: number, right: number, bottom: number, fill: string): string {
  return `<rect x="${left}" y="${top}" width="${right - left}" height="${bottom - top}" fill="${fill}" shape-rendering="crispEdges"/>`;
}

/** A step for each point, reaching half the `spacing` past the ends. Where a bound is missing it runs to the edge. */
export function band(stretch: readonly ChartPoint[], plot: Plot, spacing: number): string {
  const width = Math.max(COLUMN, spacing);
  const steps = columns(stretch, plot).map(([x, points]) => {
    const [low, high] = [min(points, ({ low }) => low), max(points, ({ high }) => high)];
    return { x, low: low === undefined ? low : plot.y(low), high: high === undefined ? high : plot.y(high) };
  });
  type Step = (typeof steps)[number];
  const widened = steps.flatMap((step, index) => {
    const [before = step.x - width, after = step.x + width] = [steps[index - 1]?.x, steps[index + 1]?.x];
    return [before, after].map((x) => ({ ...step, x: Math.min(plot.right, Math.max(plot.left, (x + step.x) / 2)) }));
  });
  const fill = area<Step>(
    ({ x }) => x,
    ({ low }) => low ?? plot.bottom,
    ({ high }) => high ?? plot.top,
  ).defined(({ low, high }) => (low ?? high) !== undefined);
  // An edge shows a fixed limit, or a band of no width. On a band that moves it would read as a second series.
  const edges = (["low", "high"] as const)
    .filter((side) => stretch.every((point) => point[side] === stretch[0]?.[side] && isToScale(point[side], plot)))
    .map((side) => line()(widened.map((step) => [step.x, step[side] ?? 0])) ?? "");
  return `<g shape-rendering="crispEdges"><path d="${fill(widened) ?? ""}" fill="${COLOURS.band}"/>
    <path d="${edges.join("")}" fill="none" stroke="${COLOURS.bound}" stroke-width="3" stroke-dasharray="10 6"/></g>`;
}

/** `spacing` is the pixels from one point to the next. Dense points are drawn as the range of each column. */
export function series(stretch: readonly ChartPoint[], plot: Plot, spacing: number): string {
  const { x, y } = plot;
  const dots = spacing >= 16 || stretch.length === 1 ? stretch : [];
  const circles = dots.map(
    ({ at, value }) => `<circle cx="${x(at)}" cy="${y(value)}" r="${spacing >= 16 ? 5 : 2}" fill="${COLOURS.series}"/>`,
  );
  if (spacing >= COLUMN / 2) {
    const path = line()(stretch.map(({ at, value }) => [x(at), y(value)])) ?? "";
    return `<path d="${path}" fill="none" stroke="${COLOURS.series}" stroke-width="${spacing >= COLUMN ? 3 : 2}" stroke-linejoin="round"/>${circles.join("")}`;
  }
  const ranges = columns(stretch, plot).map(([x, points]) => {
    const heights = points.map(({ value }) => y(value));
    return { x, top: Math.min(...heights), bottom: Math.max(...heights) };
  });
  const outline = area<(typeof ranges)[number]>(
    ({ x }) => x,
    ({ bottom }) => bottom,
    ({ top }) => top,
  );
  const path = outline.curve(curveStep)(ranges) ?? "";
  return `<path d="${path}" fill="${COLOURS.series}" stroke="${COLOURS.series}" stroke-width="2" shape-rendering="crispEdges"/>${circles.join("")}`;
}

/** A diamond, so that an anomaly differs from other points by more than its colour. */
export function diamond(x: number, y: number): string {
  return `<path d="M${Math.round(x)} ${Math.round(y) - 12}l12 12-12 12-12-12z" fill="${COLOURS.anomaly}" stroke="${COLOURS.background}" stroke-width="2"/>`;
}

/** One diamond for anomalies that would cover each other; the newest always gets its own. */
export function anomalies(points: readonly ChartPoint[], { x, y }: Plot): string {
  const flagged = points.filter(({ flagged }) => flagged);
  const cell = flagged.length > 200 ? 32 : 12;
  return groups(flagged, ({ at, value }) => `${Math.round(x(at) / cell)} ${Math.round(y(value) / cell)}`)
    .flatMap(([, near]) => near.slice(-1).map(({ at, value }) => diamond(x(at), y(value))))
    .join("");
}

export const HATCH = `<pattern id="hatch" width="12" height="12" patternUnits="userSpaceOnUse">
  <rect width="12" height="12" fill="${COLOURS.background}"/>
  <path d="M-3 3l6-6M0 12L12 0M9 15l6-6" stroke="${COLOURS.hatch}" stroke-width="2.5" shape-rendering="crispEdges"/></pattern>`;

/** Hatched, and never too narrow to see. */
export function hatching(gaps: readonly Range[], { x, top, bottom }: Plot): string {
  const strips = gaps.map(
    ({ at, until }) =>
      `M${Math.round(x(at))} ${top}H${Math.round(Math.max(x(until), x(at) + 6))}V${bottom}H${Math.round(x(at))}z`,
  );
  return `<path d="${[...new Set(strips)].join("")}" fill="url(#hatch)"/>`;
}
