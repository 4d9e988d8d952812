import { seriesKey, type Point, type PointStatus, type SeriesName } from "./point.ts";

/** `history` was read for training, and never judged by a run. */
export type SeriesStatus = PointStatus | "history";

/**
 * The recent end of a series, which runs may still change, and a model that has learned everything before it. Older
 * points are sealed in chunks, which a routine run neither reads nor writes.
 */
export interface Series {
  key: string;
  /** Oldest first. Only their time, value, rows, bounds and status are stored. */
  points: Point<SeriesStatus>[];
  /** The model, as JSON, before `points[0]`. */
  checkpoint?: string;
  /** Points that this run moved out of `points`. */
  sealed: Point<SeriesStatus>[];
  changed: boolean;
}

export type SeriesSet = Map<string, Series>;

export function seriesIn(set: SeriesSet, name: SeriesName): Series {
  const key = seriesKey(name);
  let series = set.get(key);
  if (!series) set.set(key, (series = { key, points: [], sealed: [], changed: false }));
  return series;
}

export function nameOf({ key }: Pick<Series, "key">): SeriesName {
  return JSON.parse(key) as SeriesName;
}

/** Adds points, replacing those at the same instants. */
export function putPoints(series: Series, points: readonly Point<SeriesStatus>[]): void {
  const byInstant = new Map([...series.points, ...points].map((point) => [point.at, point]));
  series.points = [...byInstant.values()].sort((a, b) => a.at - b.at);
  series.changed = true;
}

const TAIL = { least: 8, sealedAtOnce: 24 };

/**
 * Takes the model through the series, and gives it back. When enough points lie before `keepFrom`, it seals them and
 * moves the checkpoint past them.
 */
export function foldSeries<Model>(
  series: Series,
  start: () => Model,
  keepFrom: number,
  step: (model: Model, point: Point<SeriesStatus>) => void,
): Model {
  const model = series.checkpoint === undefined ? start() : (JSON.parse(series.checkpoint) as Model);
  const sealable = Math.min(
    series.points.findLastIndex((point) => point.at < keepFrom) + 1,
    series.points.length - TAIL.least,
  );
  const sealCount = sealable >= TAIL.sealedAtOnce ? sealable : 0;
  series.points.forEach((point, index) => {
    if (sealCount && index === sealCount) series.checkpoint = JSON.stringify(model);
    step(model, point);
  });
  if (sealCount) {
    series.sealed = series.points.splice(0, sealCount);
    series.changed = true;
  }
  return model;
}
