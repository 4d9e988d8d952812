import * as z from "zod";
import { CheckError } from "../../queries/errors.ts";
import { seriesKey, type Group, type Point } from "../../series/point.ts";
import { nameOf } from "../../series/series.ts";
import { DAY, formatDuration, MINUTE, SECOND } from "../../time/duration.ts";
import { toIso } from "../../time/instants.ts";
import { ON_DEMAND } from "../../time/schedule.ts";
import { filterFields, formHasRowTime, learningFields, rowTimeFields, typed } from "../fields.ts";
import * as silence from "../judge-silence.ts";
import { commonKeys, hasRowTime, lookback, maxStaleness, rowKeys, rowTimeConflicts, type Conflict } from "../keys.ts";
import type { Asking, Check, MonitorType, Outcome } from "../monitor-type.ts";
import { backtestFreshness, pastStalls } from "../replay-freshness.ts";
import * as table from "../rows.ts";
import { withoutTraining, type WritesState } from "../state.ts";
import { durationMs, flag, normaliseKeyword } from "../values.ts";
import { EMPTIED, NO_ROWS } from "../words.ts";
import { latestWrites, writesIn } from "../write-times.ts";

const schema = z.strictObject({
  type: z.literal("freshness"),
  ...commonKeys,
  ...rowKeys,
  max_staleness: maxStaleness.optional(),
  cdc: flag.optional(),
  lookback: lookback.optional(),
});
type Spec = z.output<typeof schema>;

interface State extends WritesState {
  /** The two latest runs that no person asked for, older first. */
  routineRunsAt?: number[];
}

// Writers' clocks drift, and rows land while a run is on its way.
const CLOCK_SKEW_MS = 5 * MINUTE;

function conflicts(spec: Spec): Conflict[] {
  const found = rowTimeConflicts(spec);
  const onDemand = spec.schedule === ON_DEMAND;
  if (onDemand && !hasRowTime(spec))
    found.push(["time_column", "An on-demand check needs a time column or an expression."]);
  if (onDemand && spec.group_by) found.push(["group_by", "An on-demand check cannot be grouped."]);
  if (!onDemand && spec.lookback)
    found.push(["lookback", "A lookback needs schedule: on_demand. Otherwise use max_staleness."]);
  if (spec.cdc && !hasRowTime(spec)) found.push(["cdc", "CDC mode needs a time column or an expression."]);
  if (spec.group_by && !hasRowTime(spec)) found.push(["group_by", "Grouping needs a time column or an expression."]);
  return found;
}

function limitMsOf(spec: Spec, { scope }: Check): number | undefined {
  if (spec.schedule !== ON_DEMAND) return durationMs(spec.max_staleness);
  const asked = scope.kind === "present" ? scope.lookbackMs : undefined;
  const limitMs = asked ?? durationMs(spec.lookback ?? spec.max_staleness);
  if (limitMs !== undefined) return limitMs;
  throw new CheckError("failed", "An on-demand check needs a lookback: give one for this run, or set lookback.");
}

function noRows(spec: Spec, check: Check<State>): Outcome {
  const grace = table.reloadGrace(check);
  if (grace) return grace;
  const { emptied } = check.memory;
  const detail = !emptied ? NO_ROWS : spec.where ? "Rows used to pass the filter, and now none does." : EMPTIED;
  return { points: [{ at: check.now, value: null, status: emptied ? "anomaly" : "empty", detail }] };
}

/** With no row time, a change in the row count is the only sign of a write. */
function* checkAllRecords(spec: Spec, check: Check<State>, rows: table.Rows): Asking<Outcome> {
  const { memory, now } = check;
  const count = yield* table.countRows(rows);
  const before = memory.writes?.[seriesKey({})];
  if (!count) {
    memory.writes = { [seriesKey({})]: { ...before, count } };
    return noRows(spec, check);
  }
  table.sawRows(check, now);
  const changedAt = before && before.count !== count ? now : before?.at;
  memory.writes = { [seriesKey({})]: { at: changedAt, count } };
  const lastWriteAt = changedAt ?? (memory.watchedSince ??= now);
  // A click just after a run would always find the count unchanged, so it compares with the run before.
  const runsAt = memory.routineRunsAt ?? [];
  const lastRunAt = runsAt.at(check.trigger === "person" ? -2 : -1);
  if (check.trigger !== "person") memory.routineRunsAt = [...runsAt.slice(-1), now];

  const limitMs = durationMs(spec.max_staleness);
  const overdue =
    limitMs === undefined ? lastRunAt !== undefined && lastWriteAt <= lastRunAt : now - lastWriteAt > limitMs;
  const status = overdue ? "anomaly" : changedAt === undefined ? "learning" : "ok";
  const details = {
    anomaly: `The row count has not changed for ${changedAt === undefined ? "at least " : ""}${formatDuration(now - lastWriteAt)}.`,
    learning: "Waiting to see the row count change.",
    ok: undefined,
  };
  const point = { at: now, value: (now - lastWriteAt) / SECOND, high: limitMs && limitMs / SECOND };
  return {
    points: [silence.recordSilence(check, {}, { ...point, status, detail: details[status], silence: { lastWriteAt } })],
  };
}

/** The writes that the model has not seen: on the first run the table's history, and then those since the last. */
function* newWrites(
  spec: Spec,
  check: Check<State>,
  rows: table.TimedRows,
  lastWrites: Map<Group, number>,
): Asking<Map<Group, number[]>> {
  const { memory, timing } = check;
  if (table.looksRewritten(spec)) memory.rewritesPast = true;
  const historyMs = memory.rewritesPast ? 0 : timing.trainingMs;
  const untrained = historyMs > (memory.trainedMs ?? 0);
  memory.trainedMs = Math.max(memory.trainedMs ?? 0, historyMs);
  const knownAt = (group: Group): number | undefined => silence.writesOf(check, { group }).points.at(-1)?.at;
  const starts = [...lastWrites].flatMap(([group, lastAt]) => {
    // Counted back from the last write, so that a table already long stale is not mistaken for a new one.
    if (untrained) return Math.max(lastAt, check.now - timing.trainingMs) - historyMs;
    const known = knownAt(group) ?? lastAt;
    return known < lastAt ? Math.max(known, lastAt - Math.max(historyMs, 7 * DAY)) : [];
  });
  if (!starts.length) return new Map();
  const from = Math.min(...starts);
  const writes = yield* writesIn(spec, rows, { at: from, until: Math.max(...lastWrites.values()) + 1 });
  // The write that the last run saw has gone from the table: it is reloaded whole, or its rows are restamped.
  const known = rows.grouped || untrained ? undefined : knownAt(undefined);
  if (known === from && (writes.get(undefined)?.[0] ?? known) > known + 15 * MINUTE) memory.rewritesPast = true;
  return writes;
}

function* checkRowTimes(spec: Spec, check: Check<State>, rows: table.TimedRows): Asking<Outcome> {
  const { memory, now, scope } = check;
  const limitMs = limitMsOf(spec, check);
  if (scope.kind === "backtest")
    return { points: yield* backtestFreshness({ spec, check, rows, limitMs }, scope.range) };

  const known = Object.entries(memory.writes ?? {})
    .map(([key, { at }]): [Group, number | undefined] => [nameOf({ key }).group, at])
    .filter(([group]) => !check.isMuted(group));
  const remembered = known.filter((entry): entry is [Group, number] => entry[1] !== undefined);
  const incremental = (spec.cdc || rows.partitioned) && remembered.length > 0;
  const watermark = incremental ? Math.min(...remembered.map(([, at]) => at)) : undefined;
  const { byGroup, undated, futureAt } = yield* latestWrites(spec, rows, now, watermark);
  const notes =
    futureAt !== undefined && futureAt > now + CLOCK_SKEW_MS
      ? [`Rows dated up to ${toIso(futureAt)} lie in the future, and were left out.`]
      : [];
  if (!byGroup.size && futureAt !== undefined) {
    const detail = "Every row is dated in the future, so none shows a recent write.";
    return { points: [{ at: now, value: null, status: "anomaly", detail }], notes };
  }
  if (!byGroup.size) {
    yield* table.firstRowAt(spec, rows);
    return noRows(spec, check);
  }
  table.sawRows(check, now);

  // A group whose rows have all gone keeps its last write, and goes stale.
  const lastWrites = new Map([...remembered, ...byGroup].filter(([group]) => !check.isMuted(group)));
  // A scan from a watermark cannot see rows without a time, so their groups are remembered too.
  const timeless = [...new Set([...undated, ...(incremental ? known.map(([group]) => group) : [])])].filter(
    (group) => !lastWrites.has(group) && !check.isMuted(group),
  );
  if (lastWrites.size > table.MAX_GROUPS) throw table.tooManyGroups(spec);
  memory.writes = Object.fromEntries(
    [...lastWrites.keys(), ...timeless].map((group) => [seriesKey({ group }), { at: lastWrites.get(group) }]),
  );
  const added = limitMs === undefined && lastWrites.size ? yield* newWrites(spec, check, rows, lastWrites) : undefined;
  const settings = silence.rowTimeSettings(spec, check, rows);
  const points: Point[] = [...lastWrites].map(([group, lastAt]) => {
    const writes = { lastAt, added: [...(added?.get(group) ?? []), lastAt] };
    const point =
      limitMs === undefined
        ? silence.learnAndJudgeSilence(check, { group }, writes, settings)
        : silence.judgeFixedSilence(now, lastAt, limitMs);
    return silence.recordSilence(check, { group }, point);
  });
  const detail = "None of its rows has a time, or one that is not in the future.";
  for (const group of timeless)
    points.push(silence.recordSilence(check, { group }, { at: now, value: null, status: "empty", detail }));
  notes.push(...table.partitionNotes(spec, check, rows), ...table.silentGroupNotes(spec, points));
  if (memory.rewritesPast) notes.push(table.rewriteNote(spec));
  else if (scope.kind === "ranges" && !table.looksRewritten(spec)) {
    for (const range of scope.ranges) {
      const past = { at: range.at, until: Math.min(range.until, now + 1) };
      points.unshift(...(yield* pastStalls({ spec, check, rows, limitMs }, past)));
    }
  }
  return { points, notes };
}

export const freshness: MonitorType<Spec, State> = {
  ...silence.SILENCE_HOOKS,
  label: "Freshness",
  fault: "rows",
  schema,
  conflicts,
  suggest: (described) => table.likelyTimeColumn(described) && { time_column: table.likelyTimeColumn(described)?.name },
  importedKeys: ["where", "max_staleness"],
  fields(context) {
    if (normaliseKeyword(typed(context.values, "schedule") ?? "") === ON_DEMAND) {
      const hint = "Passes if any row is newer than this. It is asked again at each run.";
      const filter = filterFields(context).filter(({ id }) => id !== "group_by");
      return [
        ...rowTimeFields(context),
        { kind: "text", id: "lookback", label: "Lookback", value: "6h", hint },
        ...filter,
      ];
    }
    const timed = formHasRowTime(context);
    const hint = timed
      ? "Leave blank to learn when writes arrive."
      : "Leave blank to expect a change in the row count at every run.";
    const cdcHint = "Read only rows past the last scan's watermark.";
    return [
      ...rowTimeFields(context),
      { kind: "text", id: "max_staleness", label: "Max staleness", placeholder: "2h", hint, redraws: true },
      ...(timed && context.advanced
        ? [{ kind: "toggle" as const, id: "cdc", label: "CDC mode", hint: cdcHint, value: false }]
        : []),
      ...(timed ? learningFields(context) : []),
      ...filterFields(context).filter(({ id }) => timed || id !== "group_by"),
    ];
  },
  learns: (spec) => hasRowTime(spec) && !spec.max_staleness && spec.schedule !== ON_DEMAND,
  modelSettings: (spec) => [null, spec.max_staleness],
  forgetTraining: withoutTraining,
  investigates: () => table.ROW_COUNT,
  lookback: (spec) => (spec.schedule === ON_DEMAND ? { fallback: spec.lookback ?? spec.max_staleness } : undefined),
  unit: () => "seconds",
  describe(spec) {
    if (spec.schedule === ON_DEMAND)
      return `A row newer than the lookback${spec.lookback ? ` (${spec.lookback})` : ""}`;
    if (!hasRowTime(spec))
      return `The row count changes ${spec.max_staleness ? `within ${spec.max_staleness}` : "between runs"}`;
    if (spec.max_staleness) return `A write at least every ${spec.max_staleness}`;
    return `Writes arrive on their learned schedule (${spec.sensitivity ?? "medium"} sensitivity)`;
  },
  check(spec, check) {
    const rows = table.rowsOf(spec, check);
    return rows.time ? checkRowTimes(spec, check, { ...rows, time: rows.time }) : checkAllRecords(spec, check, rows);
  },
};
