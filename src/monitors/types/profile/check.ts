import { isDeepStrictEqual } from "node:util";
import { limitFor } from "../../../detection/profile/findings.ts";
import { CheckError } from "../../../queries/errors.ts";
import { seriesKey, type Group, type Point } from "../../../series/point.ts";
import { nameOf } from "../../../series/series.ts";
import { bucketEnd, bucketStart } from "../../../time/buckets.ts";
import { DAY } from "../../../time/duration.ts";
import { covers, mergeRanges, uncovered, type Range } from "../../../time/ranges.ts";
import { horizon, type Scanning } from "../../../time/windows.ts";
import { planBuckets, type Bucket } from "../../check-buckets.ts";
import { noRowsVerdict } from "../../holds.ts";
import { readLoads } from "../../loads.ts";
import type { Asking, Check, Outcome } from "../../monitor-type.ts";
import { isDateColumn, MAX_GROUPS, reloadGrace, sawRows, tooManyGroups, type TimedRows } from "../../rows.ts";
import type { BucketState } from "../../state.ts";
import { NO_ROWS, plural } from "../../words.ts";
import { History } from "./history.ts";
import { entriesOf, judgeEntries, type Judging } from "./judge.ts";
import { learnedBuckets, Learning, worthKeeping } from "./learning.ts";
import { pointsOf, recordBucket } from "./points.ts";
import { batchesOf, countSlices, readParts, sampleRows, type Scan, type Slice } from "./read.ts";

/** Empty buckets at a table's end are looked at again for this long, which covers a monthly load. */
const AWAITED_MS = 62 * DAY;
const MOST_HISTORY_BUCKETS = 1000;

/** One run of one profile. */
export class ProfileRun {
  readonly #scan: Scan;
  readonly #check: Check<BucketState>;
  readonly #learning: Learning;
  readonly #histories = new Map<Group, History>();
  #isSampled = false;

  constructor(scan: Scan, check: Check<BucketState>) {
    this.#scan = scan;
    this.#check = check;
    this.#learning = new Learning(check);
    for (const series of check.series.values()) this.#historyOf(nameOf(series).group);
  }

  #historyOf(group: Group): History {
    const history = this.#histories.get(group) ?? new History(this.#check.series, group, this.#check.now);
    this.#histories.set(group, history);
    return history;
  }

  /** Whether any group has had this column. */
  knows(column: string): boolean {
    return [...this.#histories.values()].some(({ columns }) => columns.has(column));
  }

  #judging(groups: number): Judging {
    const limit = limitFor(this.#scan.columns.length * groups, this.#scan.spec.sensitivity ?? "medium");
    return { check: this.#check, learning: this.#learning, limit };
  }

  *#count(buckets: readonly Range[]): Asking<Slice[]> {
    const slices = (yield* countSlices(this.#scan, buckets)).filter(({ group }) => !this.#check.isMuted(group));
    if (new Set(slices.map(({ group }) => group)).size > MAX_GROUPS) throw tooManyGroups(this.#scan.spec);
    return slices;
  }

  /** Reads and judges slices in order, and gives the points of those that are not history. */
  *#judge(
    slices: readonly Slice[],
    buckets: readonly Bucket[],
    isPartial: (bucket: Range) => boolean,
  ): Asking<Point[]> {
    const purposes = new Map(buckets.map(({ at, purpose }) => [at, purpose]));
    const points: Point[] = [];
    for (const batch of batchesOf(this.#scan, slices)) {
      for (const [slice, parts] of yield* readParts(this.#scan, batch, buckets)) {
        const { group, at, until, oneIn } = slice;
        const [history, partial] = [this.#historyOf(group), isPartial(slice)];
        const judging = this.#judging(batch.filter((other) => other.at === at).length);
        const judged = judgeEntries(judging, history, entriesOf(history, slice, parts, partial), parts);
        if (purposes.get(at) !== "history") {
          const place = { group, at, until, recheck: purposes.get(at) === "recheck" };
          points.push(...(parts.size ? pointsOf(judging, place, judged, partial) : []));
          this.#isSampled ||= oneIn > 1;
        }
        if (this.#check.scope.kind === "backtest") history.keep((all) => worthKeeping(all, this.#check.timing));
        // Judging a long history must not hold up the process.
        yield [];
      }
    }
    return points;
  }

  /** The buckets that a run looks at. A look at the past reads its own history, since only the latest is kept. */
  #plan(scanning: Scanning): { buckets: Bucket[]; judged: Range[]; historyMs: number } {
    const { memory, timing, scope, now } = this.#check;
    const wantedMs = Math.min(timing.trainingMs, MOST_HISTORY_BUCKETS * timing.spacingMs);
    const instants = [...this.#histories.values()].flatMap((history) => history.instants().at(-14) ?? []);
    const isOld = scope.kind === "ranges" && scope.ranges.some(({ at }) => at < Math.max(...instants));
    const plan = planBuckets(isOld ? { ...this.#check, memory: {} } : this.#check, scanning, wantedMs);
    const buckets = plan.stretches.flat().filter(({ purpose }) => plan.historyMs || purpose !== "history");
    const end = horizon(scanning, now);
    const wantsOpen =
      scope.kind === "present" || (scope.kind === "ranges" && scope.ranges.some(({ until }) => until >= end));
    if (wantsOpen && end === bucketStart(now, scanning.grid) && this.#scan.spec.offset === undefined)
      buckets.push({ at: end, until: bucketEnd(end, scanning.grid), purpose: "judge" });
    if (plan.historyMs && !isOld) for (const history of this.#histories.values()) history.keep(() => []);
    if (scope.kind !== "backtest") memory.watchedSince ??= this.#check.window?.judge.at ?? now;
    return { buckets, judged: plan.judged, historyMs: plan.historyMs };
  }

  /** Of history, only as many buckets are read as the model goes by, and as many again to screen those. */
  #worthReading(slices: readonly Slice[], buckets: readonly Bucket[]): Slice[] {
    const history = mergeRanges(buckets.filter(({ purpose }) => purpose === "history"));
    const needed = history.map((range) => {
      const starts = [...new Set(slices.filter(({ at }) => covers([range], at)).map(({ at }) => at))];
      return { ...range, at: starts.at(-2 * learnedBuckets(this.#check.timing)) ?? range.at };
    });
    return slices.filter(({ at }) => !covers(history, at) || covers(needed, at));
  }

  *byBucket(rows: TimedRows, scanning: Scanning): Asking<Outcome> {
    const [check, { spec }] = [this.#check, this.#scan];
    const { memory, now } = check;
    if ("column" in rows.time && isDateColumn(rows.time) && scanning.grid.widthMs < DAY) {
      const message = `"${rows.time.column.name}" holds dates without a time of day, so its bucket must be whole days.`;
      throw new CheckError("bad_result", message);
    }
    const loads = yield* readLoads(spec, check, rows);
    const { buckets, judged, historyMs } = this.#plan(scanning);
    const slices = yield* this.#count(buckets);
    const filled = new Set(slices.map(({ at }) => at));
    const isPartial = (bucket: Range): boolean => spec.offset === undefined && loads.stateOf(bucket) !== "landed";
    const looked = buckets.filter(({ purpose }) => purpose !== "history");
    const emptied = new Set(looked.map(({ at }) => at));
    for (const history of this.#histories.values()) {
      const own = new Set(slices.filter(({ group }) => group === history.group).map(({ at }) => at));
      history.keep((entries) => entries.filter(({ at }) => !emptied.has(at) || own.has(at)));
    }
    const read = this.#worthReading(slices, buckets);
    const points = yield* this.#judge(
      read,
      buckets.filter(({ at, purpose }) => purpose !== "history" || at >= (read[0]?.at ?? 0)),
      isPartial,
    );
    if (slices[0]) sawRows(check, slices[0].at);
    if (memory.rowsSince !== undefined) memory.trainedMs = Math.max(memory.trainedMs ?? 0, historyMs);

    const closed = looked.filter(({ until }) => until <= now);
    for (const { at, until, purpose } of closed.filter((bucket) => !filled.has(bucket.at))) {
      const isDue = until > (memory.rowsSince ?? Infinity) && !noRowsVerdict(loads, { at, until }, now);
      const place = { group: undefined, at, until, recheck: purpose === "recheck" };
      if (isDue) points.push(recordBucket(check, place, "empty", null, NO_ROWS));
    }
    const lastAt = Math.max(
      now - AWAITED_MS,
      ...[...this.#histories.values()].flatMap((one) => one.instants().slice(-1)),
    );
    const awaited = buckets.filter(
      (bucket) => bucket.at > lastAt || (bucket.at > now - AWAITED_MS && isPartial(bucket)),
    );
    const untouched = (memory.pending ?? []).flatMap((range) => uncovered(range, mergeRanges(looked)));
    memory.pending = mergeRanges([...untouched, ...awaited.filter(({ until }) => until <= now)]);
    if (points.every(({ recheck }) => recheck) && check.scope.kind === "present")
      points.push(...this.#latest(scanning, points));
    return { points: points.sort((a, b) => a.at - b.at), judged };
  }

  /** While no new bucket is complete, the latest that is speaks for the table. */
  #latest({ grid }: Scanning, points: Point[]): Point[] {
    const lastAt = Math.max(...points.map(({ at }) => at));
    for (const point of points) if (point.at === lastAt) point.recheck = false;
    if (points.length) return [];
    const instants = [...this.#histories.values()].map((history) => history.instants());
    const at = Math.max(...instants.flat());
    if (!Number.isFinite(at)) {
      const until = bucketStart(this.#check.now, grid);
      return [{ at: bucketStart(until - 1, grid), until, value: null, status: "empty", detail: NO_ROWS }];
    }
    const isLearning = instants.every((own) => own.length <= 7);
    return [
      {
        at,
        until: bucketEnd(at, grid),
        value: 0,
        status: isLearning ? "learning" : "ok",
        was: "ok",
        detail: "No rows have come since these were judged.",
      },
    ];
  }

  /** Without row time, a table is compared from load to load. One that has not changed is still its last load. */
  *whole(): Asking<Outcome> {
    const check = this.#check;
    const { now, memory } = check;
    const bucket = { at: now, until: now + 1 };
    const slices = yield* this.#count([bucket]);
    if (!slices.length) {
      const grace = this.#scan.spec.where === undefined ? reloadGrace(check) : undefined;
      return grace ?? { points: [{ at: now, value: null, status: "empty", detail: NO_ROWS }] };
    }
    sawRows(check, now);
    memory.watchedSince ??= now;
    const judging = this.#judging(slices.length);
    const points: Point[] = [];
    for (const [slice, parts] of yield* readParts(this.#scan, slices, [bucket])) {
      const history = this.#historyOf(slice.group);
      const entries = entriesOf(history, slice, parts, false);
      const lastAt = history.instants().at(-1) ?? now;
      const isSame = entries.every(({ column, summary }) => {
        const last = history.columns.get(column)?.at(-1);
        return last?.at === lastAt && isDeepStrictEqual(last.summary, JSON.parse(JSON.stringify(summary)));
      });
      const at = isSame ? lastAt : now;
      const judged = judgeEntries(
        judging,
        history,
        entries.map((entry) => ({ ...entry, at })),
        parts,
      );
      const own = pointsOf(judging, { group: slice.group, at }, judged, false);
      const unchanged = { status: "ok" as const, detail: "Its columns have not changed since it was first read." };
      points.push(
        ...own.map((point) => (point.status === "learning" && at < now ? { ...point, ...unchanged } : point)),
      );
      this.#isSampled ||= slice.oneIn > 1;
    }
    return { points };
  }

  /** Stores the summaries, and gives what a reader should know of the run. */
  finish(isKept: (column: string) => boolean): string[] {
    const { timing, scope } = this.#check;
    for (const history of this.#histories.values()) {
      history.keep((entries, column) => (isKept(column) ? worthKeeping(entries, timing) : []));
      history.names = history.names.filter(([column]) => isKept(column) && !this.#check.hidesValues(column));
      const isStored = this.#check.series.has(seriesKey({ group: history.group, statistic: "summaries" }));
      if (scope.kind !== "backtest" && (history.columns.size || isStored)) history.save();
    }
    const most = plural(sampleRows(this.#scan.columns.length), "row");
    return this.#isSampled
      ? [
          `Shares come from a sample: of ${timing.scanning ? "each bucket" : "the table"}, up to about ${most} are read.`,
        ]
      : [];
  }
}
