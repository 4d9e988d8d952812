import { valueIn, type Test } from "../../../detection/profile/examine.ts";
import type { Finding } from "../../../detection/profile/findings.ts";
import { seriesKey, type Group, type Point, type PointStatus, type SeriesName } from "../../../series/point.ts";
import { nameOf, putPoints, seriesIn, type SeriesStatus } from "../../../series/series.ts";
import { HOUR } from "../../../time/duration.ts";
import { formatLocal, withZone } from "../../../time/instants.ts";
import type { Check } from "../../monitor-type.ts";
import { plural } from "../../words.ts";
import type { Judged, JudgedColumn, Judging } from "./judge.ts";
import { describeFinding, mixOf, onsetOf } from "./wording.ts";

/* What a run reports of a judged bucket: its findings, the end of earlier ones, or one point for all its columns. */

export interface Place {
  group: Group;
  at: number;
  until?: number;
  recheck?: boolean;
}

const KEPT_POINTS = 120;
/** This many flagged buckets in a row look like a new level. */
const STEADY_BUCKETS = 3;

/** Stores a point, and gives it with the verdict that it had before. */
function record(check: Check, point: Point): Point {
  const series = seriesIn(check.series, point);
  const { at, value, rows, low, high, status } = point;
  const was = series.points.find((one) => one.at === at)?.status;
  putPoints(series, [{ at, value, rows, low, high, status }]);
  series.points = series.points.slice(-KEPT_POINTS);
  return { ...point, was: was === "history" ? undefined : was };
}

/** The point that speaks for all of a bucket's columns. Its value is the number of findings. */
export function recordBucket(
  check: Check,
  place: Place,
  status: PointStatus,
  value: number | null,
  detail: string,
): Point {
  const point = record(check, { ...place, value, status, detail });
  // Each finding's own point says that it was repaired.
  return point.was === "anomaly" ? { ...point, was: status } : point;
}

function nameOfTest(group: Group, column: string, { measure }: Test): SeriesName {
  return column ? { group, column, statistic: measure.statistic } : { group, statistic: "copies" };
}

/** A share as a percentage, and a size as a multiple of the usual one. */
function inUnits({ measure, expected }: Test, value: number): number {
  return Number(("count" in measure ? 100 * value : Math.exp(value - expected)).toPrecision(6));
}

/** A measure has no series until it is flagged, and then gets its recent past, for the chart. */
function backfill(check: Check, name: SeriesName, { column, test }: Finding<JudgedColumn>): void {
  const series = seriesIn(check.series, name);
  const known = new Map(series.points.map((point) => [point.at, point]));
  const points = column.entries.slice(0, -1).flatMap(({ at, rows, summary }): Point<SeriesStatus> | [] => {
    const value = valueIn(test.measure, summary);
    const isJudged = (known.get(at)?.status ?? "history") !== "history";
    return value === undefined || isJudged ? [] : { at, rows, value: inUnits(test, value), status: "history" };
  });
  putPoints(series, points);
}

function steadySince({ column: { entries, entry } }: Finding<JudgedColumn>): number | undefined {
  const start = entries.findLastIndex(({ flag }) => flag?.statistic !== entry.flag?.statistic) + 1;
  const streak = entries.slice(start).filter(({ isPartial }) => !isPartial);
  return streak.length >= STEADY_BUCKETS ? streak[0]?.at : undefined;
}

/** When it began, if that is well inside its bucket. */
function sinceText(finding: Finding<JudgedColumn>, zone: string): string {
  const onset = onsetOf(finding);
  const firstAt = Math.min(...finding.column.parts.map((part) => part.firstAt ?? Infinity));
  const isLater = onset !== undefined && onset - firstAt >= HOUR && !finding.column.goesOn;
  return isLater ? ` The first such row is from ${withZone(formatLocal(onset, zone).slice(-5), zone)}.` : "";
}

function findingPoint({ check, learning }: Judging, place: Place, finding: Finding<JudgedColumn>): Point {
  const { column, test, limit } = finding;
  const name = nameOfTest(place.group, column.name, test);
  backfill(check, name, finding);
  const bound = { [test.value > test.expected ? "high" : "low"]: inUnits(test, test.valueAt(limit)) };
  const point = { ...place, ...name, ...bound, value: inUnits(test, test.value), rows: column.entry.rows };
  if (learning.verdictOn(place.group, column.entry))
    return record(check, { ...point, status: "ok", detail: "Marked as expected." });
  const soFar = column.entry.isPartial ? ` This counts the ${plural(column.entry.rows, "row")} so far.` : "";
  return record(check, {
    ...point,
    status: "anomaly",
    expected: inUnits(test, test.expected),
    detail: describeFinding(finding) + sinceText(finding, check.timing.zone) + soFar,
    mix: mixOf(finding),
    steadySince: steadySince(finding),
  });
}

/** The series that were flagged in this bucket or, once it is complete, when they were last judged. */
function flaggedBefore({ series, standing }: Check, { group, at }: Place, isPartial: boolean): SeriesName[] {
  const stored = [...series.values()].flatMap((one) => {
    const judged = one.points.filter((point) => point.at <= at && point.status !== "history").slice(-2);
    const relevant = judged.at(-1)?.at === at ? judged.slice(isPartial ? -1 : 0) : judged.slice(isPartial ? 2 : -1);
    return relevant.some(({ status }) => status === "anomaly") ? nameOf(one) : [];
  });
  const open = standing.filter((anomaly) => (isPartial ? anomaly.at === at : anomaly.at <= at));
  const own = [...stored, ...open].filter((name) => name.group === group && name.statistic !== undefined);
  return [
    ...new Map(
      own.map(({ column, statistic }) => ({ group, column, statistic })).map((name) => [seriesKey(name), name]),
    ).values(),
  ];
}

export function pointsOf(judging: Judging, place: Place, judged: Judged, isPartial: boolean): Point[] {
  const { check } = judging;
  const { columns, findings, bucketsToLearn } = judged;
  const ended = flaggedBefore(check, place, isPartial);
  const points = findings.map((finding) => findingPoint(judging, place, finding));
  const flagged = points.filter(({ status }) => status === "anomaly").length;
  for (const name of ended.filter((one) => !points.some((point) => seriesKey(point) === seriesKey(one)))) {
    const column = columns.find((one) => one.name === (name.column ?? ""));
    if (!column) continue;
    const test = column.tests.find((one) => nameOfTest(place.group, column.name, one).statistic === name.statistic);
    // Another fault may have left nothing to measure.
    if (!test && column.entry.flag) continue;
    const value = test ? inUnits(test, test.value) : null;
    const detail = `${column.name ? `\`${column.name}\`` : "Copied rows"}: back within its usual range.`;
    points.push(record(check, { ...place, ...name, value, status: "ok", detail }));
  }
  if (flagged) recordBucket(check, place, "anomaly", flagged, "");
  if (flagged || isPartial) return points;
  const named = columns.filter(({ name }) => name).length;
  const unit = check.timing.scanning ? "bucket" : "load";
  const whole = named
    ? recordBucket(check, place, "ok", 0, `Nothing unusual in ${plural(named, "column")}.`)
    : recordBucket(
        check,
        place,
        "learning",
        0,
        `Still learning: it needs ${plural(bucketsToLearn, `more ${unit}`)} with rows.`,
      );
  return [...points, whole];
}
