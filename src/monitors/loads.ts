import { LONGEST_SCHEDULE_MS, outlookOf, type Outlook } from "../detection/loads/outlook.ts";
import { BATCH_SPAN_MS, isBusy, shareAfter } from "../detection/loads/rhythm.ts";
import { DAY, HOUR, MINUTE } from "../time/duration.ts";
import type { Range } from "../time/ranges.ts";
import { arrivalSettings } from "./judge-silence.ts";
import type { BaseSpec } from "./keys.ts";
import { look } from "./look.ts";
import type { Asking, Check } from "./monitor-type.ts";
import type { TimedRows } from "./rows.ts";
import type { TableRecord } from "./table-record.ts";

/** What a table's arrivals say of its buckets, at the time of one run. */
export interface Loads {
  record: TableRecord;
  outlook: Outlook;
  /** `awaited`: the load that completes the bucket has not landed, and is not late yet. */
  stateOf(bucket: Range): "landed" | "awaited" | "overdue";
  /** About how much of an awaited bucket's rows should be in already. */
  landedShare(bucket: Range): number;
  /** False on days and at hours that usually have no rows. */
  expectsRows(bucket: Range): boolean;
  /** When an awaited bucket stops being so, if that is known. */
  overdueAt(bucket: Range): number | undefined;
}

/** A bucket that lacks less than this of its usual rows is within any learned band. */
const NEGLIGIBLE_SHARE = 0.12;
/** Rows are weighed by the hour, which is too coarse for narrower buckets. */
const WEIGHED_FROM_MS = 6 * HOUR;
/** A load that takes a while is over once it has been quiet for this long. */
const SETTLED_AFTER_MS = 5 * MINUTE;

function hasLanded({ survey, reach = -Infinity }: TableRecord, outlook: Outlook, bucket: Range, check: Check): boolean {
  const { now, timing } = check;
  const widthMs = bucket.until - bucket.at;
  if (outlook.landedUntil >= bucket.until) return true;
  if (!survey || outlook.landedUntil < bucket.at || widthMs < WEIGHED_FROM_MS) return false;
  const { rhythm, isStamp } = survey;
  if (isStamp && rhythm.daySpanMs <= BATCH_SPAN_MS && widthMs <= DAY + HOUR)
    return reach >= bucket.at && now - reach >= Math.min(rhythm.daySpanMs, SETTLED_AFTER_MS);
  return bucket.until <= now && shareAfter(rhythm, bucket, outlook.landedUntil, timing.zone) <= NEGLIGIBLE_SHARE;
}

/** Looks for rows that have landed since the last look. A table's monitors share the statement. */
export function* readLoads(spec: BaseSpec, check: Check, rows: TimedRows, latest?: number): Asking<Loads> {
  const { now, timing, holidays } = check;
  const record = yield* look(spec, check, rows, latest);
  const outlook = outlookOf(record, now, arrivalSettings(spec, check), record.survey?.isStamp);
  const rhythm = record.survey?.rhythm;
  const isStatic = spec.loading === "static";
  // A late load is cut where the earlier ones were, which is known to within an hour or so.
  const isOverdue = (bucket: Range): boolean =>
    bucket.until <= outlook.dueUntil ||
    (outlook.state === "late" && hasLanded(record, { ...outlook, landedUntil: outlook.dueUntil }, bucket, check));
  return {
    record,
    outlook,
    stateOf(bucket) {
      if (hasLanded(record, outlook, bucket, check)) return "landed";
      return !isStatic && bucket.until <= now && isOverdue(bucket) ? "overdue" : "awaited";
    },
    landedShare(bucket) {
      const [widthMs, at] = [bucket.until - bucket.at, outlook.landedUntil];
      if (!rhythm || at < bucket.at) return 0;
      return widthMs < WEIGHED_FROM_MS ? (at - bucket.at) / widthMs : 1 - shareAfter(rhythm, bucket, at, timing.zone);
    },
    overdueAt: ({ until }) => (outlook.state === "prompt" ? until + now - outlook.dueUntil : outlook.next?.lateAt),
    expectsRows: (bucket) =>
      !isStatic &&
      (!rhythm || now - (record.reach ?? 0) > LONGEST_SCHEDULE_MS || isBusy(rhythm, bucket, timing.zone, holidays)),
  };
}
