import { extent, quantile } from "d3-array";
import { scaleLinear } from "d3-scale";
import { DAY, HOUR, MINUTE, SECOND } from "../time/duration.ts";
import type { Chart, ChartPoint } from "./chart.ts";

interface ValueAxis {
  /** Values beyond these are drawn at the edge. */
  domain: [number, number];
  ticks: { value: number; text: string }[];
}

const AGE_UNITS = [
  { size: DAY / SECOND, suffix: "d" },
  { size: HOUR / SECOND, suffix: "h" },
  { size: MINUTE / SECOND, suffix: "m" },
];

function displayUnit(unit: Chart["unit"], largest: number): { size: number; suffix: string } {
  const age = AGE_UNITS.find(({ size }) => largest >= 2 * size) ?? { size: 1, suffix: "s" };
  return unit === "seconds" ? age : { size: 1, suffix: unit === "percent" ? "%" : "" };
}

/** Writes numbers of about the size of `largest`. Many digits read better in full than as 1.000005M. */
function numberFormat(largest: number, digits: number): (value: number) => string {
  const extreme = largest >= 1e15 || (largest > 0 && largest < 1e-4);
  const notation = extreme ? "scientific" : largest >= 1e4 && digits <= 4 ? "compact" : "standard";
  const format = new Intl.NumberFormat("en-US", { notation, maximumSignificantDigits: digits });
  return (value) => (value === 0 ? "0" : format.format(value).replaceAll("-", "−"));
}

export function formatValue(value: number, unit: Chart["unit"]): string {
  const { size, suffix } = displayUnit(unit, Math.abs(value));
  const exact = unit === "percent" || (size === 1 && Number.isInteger(value) && Math.abs(value) < 1e7);
  return numberFormat(Math.abs(value / size), exact ? 7 : 4)(value / size) + suffix;
}

/** What the axis must span. A few huge outliers, or a distant limit, would flatten everything else, and are left out. */
function span(points: readonly ChartPoint[]): [number, number] {
  const values = points.map(({ value }) => value);
  const bounds = points.flatMap(({ low, high }) => [low, high]).filter((bound) => bound !== undefined);
  const tail = Math.min(3, Math.floor(values.length / 5)) / Math.max(1, values.length - 1);
  const [low = 0, high = 0] = [quantile(values, tail), quantile(values, 1 - tail)];
  const reach = 8 * Math.max(high - low, Math.abs(low), Math.abs(high)) || Infinity;
  const isNear = (value: number): boolean => value >= low - reach && value <= high + reach;
  // The limit that a point broke is always worth seeing.
  const broken = points.flatMap(({ value, low, high }) => [
    low !== undefined && value < low ? low : undefined,
    high !== undefined && value > high ? high : undefined,
  ]);
  const [min = 0, max = 0] = extent([...values.filter(isNear), ...bounds.filter(isNear), ...broken], (value) => value);
  // Headroom sets an outlier apart from the highest value that is to scale.
  const room = (max - min || Math.abs(max)) / 3;
  return [
    values.some((value) => value < min) ? min - room : min,
    values.some((value) => value > max) ? max + room : max,
  ];
}

export function valueAxis({ points, unit }: Chart): ValueAxis {
  let [min, max] = span(points);
  const lowest = Math.min(0, ...points.map(({ value }) => value));
  // Differences that are only rounding error count as a constant series.
  if (Math.max(-min, max) < 1e-100) [min, max] = [0, 0];
  if (max - min <= Math.abs(max) * 1e-12) [min, max] = max === 0 ? [0, 1] : [Math.min(0, min), Math.max(0, max)];
  // Counts and ages start at zero, unless that would hide all their movement.
  if (unit !== "number" && lowest === 0 && (min < max / 2 || unit === "seconds")) min = 0;
  if (unit === "percent" && points.every(({ value }) => value <= 100)) max = Math.min(max, 100);

  const { size, suffix } = displayUnit(unit, Math.max(-min, max));
  const scale = scaleLinear([min / size, max / size], [0, 1]).nice(5);
  const [bottom = 0, top = 1] = scale.domain();
  const whole = unit === "count" && points.every(({ value }) => Number.isInteger(value));
  const all = scale.ticks(scale.ticks(5).length > 7 ? 3 : 5);
  const values = whole && all.some(Number.isInteger) ? all.filter(Number.isInteger) : all;
  const largest = Math.max(-bottom, top);
  const step = (all[1] ?? top) - (all[0] ?? bottom);
  const digits = Math.floor(Math.log10(largest)) - Math.floor(Math.log10(step * 1.01)) + 1;
  const format = numberFormat(largest, Math.min(15, Math.max(1, digits || 1)));
  const domain: [number, number] = [Math.min(min, bottom * size), Math.max(max, top * size)];
  // A tick level with an outlier at the edge would read as its value.
  const misleads = (tick: number): boolean =>
    points.some(({ value }) => (tick === top && value > domain[1]) || (tick === bottom && value < domain[0]));
  return {
    domain,
    ticks: values
      .filter((tick) => !misleads(tick))
      .map((tick) => ({ value: tick * size, text: format(tick) + suffix })),
  };
}
