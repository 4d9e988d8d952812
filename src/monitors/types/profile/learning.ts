import { modulo, SUNDAY, weekdayOf } from "../../../detection/calendar.ts";
import type { Seen } from "../../../detection/profile/examine.ts";
import { seriesKey, type Group, type SeriesName } from "../../../series/point.ts";
import { nameOf } from "../../../series/series.ts";
import { overridesFor, type SeriesOverrides } from "../../../series/training-overrides.ts";
import { DAY, HOUR, WEEK } from "../../../time/duration.ts";
import { covers } from "../../../time/ranges.ts";
import { toWall } from "../../../time/zone.ts";
import type { Check, Timing } from "../../monitor-type.ts";
import type { TrainingState } from "../../state.ts";
import type { Entry } from "./history.ts";

/* Which of a column's entries a verdict goes by. */

interface Place extends Pick<Seen, "phase" | "isMonthTurn"> {
  /** On a public holiday: the phase of a Sunday, which it may be more like. */
  restPhase?: number;
}

const LEAST_BUCKETS = 7;
/** Eight of each weekday. */
const LEARNED_BUCKETS = 56;
/** In history, a change is the new level from this flagged bucket in a row on. */
const LASTING_BUCKETS = 3;
/** How far back the same day of an earlier month lies, give or take a weekend. */
const MONTH = { ms: 30.5 * DAY, slackMs: 3 * DAY };
/** Narrow buckets need a week and a day, for the weekend. */
const MOST_LEARNED = { ms: WEEK + DAY, buckets: 200 };
/** Kept besides, for buckets that are judged again. */
export const SPARE_BUCKETS = 14;

/** How many healthy buckets a verdict goes by. */
function learnedBuckets({ scanning }: Timing): number {
  const wanted = scanning ? Math.min(MOST_LEARNED.ms / scanning.grid.widthMs, MOST_LEARNED.buckets) : 0;
  return Math.max(LEARNED_BUCKETS, Math.ceil(wanted));
}

/** A first run reads the buckets that a verdict goes by, and as many before them to screen those. */
export function trainingBuckets(timing: Timing): number {
  return 2 * learnedBuckets(timing);
}

/** Flagged entries never push out healthy ones, so a fault does not become normal by lasting. */
export function worthKeeping(entries: readonly Entry[], timing: Timing): Entry[] {
  const most = learnedBuckets(timing) + SPARE_BUCKETS;
  const newest = (isFlagged: boolean): Entry[] => entries.filter(({ flag }) => !!flag === isFlagged).slice(-most);
  const kept = new Set([...newest(false), ...newest(true)]);
  const firstAt = newest(false)[0]?.at ?? -Infinity;
  return entries.filter((entry) => kept.has(entry) && entry.at >= firstAt);
}

/** Whether the last entry's flag came and went on about the same day of each of the two months before: a billing run. */
export function recursMonthly(entries: readonly Entry[]): boolean {
  const last = entries.at(-1);
  return [1, 2].every((months) => {
    const dueAt = (last?.at ?? 0) - months * MONTH.ms;
    const near = entries.filter(({ at }) => Math.abs(at - dueAt) <= MONTH.slackMs);
    const isAlike = ({ flag }: Entry): boolean => flag?.statistic === last?.flag?.statistic;
    return near.some(isAlike) && near.filter(({ flag }) => !flag).length > near.length / 2;
  });
}

/** What people have told the model, and where its buckets lie in the calendar. */
export class Learning {
  readonly #check: Check<TrainingState>;
  readonly #overrides = new Map<string, SeriesOverrides>();
  readonly #places = new Map<number, Place>();

  constructor(check: Check<TrainingState>) {
    this.#check = check;
  }

  /** An override on any measure of a column covers the column, since a fault moves several. */
  #overridesOf(group: Group, column: string): SeriesOverrides {
    const key = seriesKey({ group, column });
    const known = this.#overrides.get(key);
    if (known) return known;
    const isOwn = (name: SeriesName): boolean =>
      (name.column ?? "") === column && (name.group === undefined || name.group === group);
    const own = this.#check.overrides.map(({ ranges, ...override }) => {
      const covering = Object.entries(ranges).filter(([name]) => name === "*" || isOwn(nameOf({ key: name })));
      return { ...override, ranges: { [key]: covering.flatMap(([, some]) => some) } };
    });
    const overrides = overridesFor(own, key);
    this.#overrides.set(key, overrides);
    return overrides;
  }

  /** What a person said of an entry, or of the finding that reported it. */
  verdictOn(group: Group, { column, at, flag }: Entry): "one_off" | "new_normal" | undefined {
    if (!this.#check.overrides.length) return undefined;
    const all = [column, flag?.lead ?? column].map((name) => this.#overridesOf(group, name));
    if (all.some((overrides) => overrides.isOneOff(at))) return "one_off";
    return all.some(({ newNormals }) => covers(newNormals, at)) ? "new_normal" : undefined;
  }

  /** How many more a column needs to have seen every weekday. Loads share most of their rows, so one is enough. */
  bucketsToLearn(past: readonly Seen[], at: number): number {
    const { timing } = this.#check;
    if (!timing.scanning) return 1 - past.length;
    // A week with a clock change is an hour short.
    const toWeek = Math.ceil(((past[0]?.at ?? at) + WEEK - HOUR - at) / timing.spacingMs);
    return Math.max(LEAST_BUCKETS - past.length, Math.min(toWeek, learnedBuckets(timing) - past.length));
  }

  placeOf(at: number): Place {
    const known = this.#places.get(at);
    if (known) return known;
    const { zone, scanning } = this.#check.timing;
    const [wall, widthMs] = [toWall(at, zone), scanning?.grid.widthMs ?? DAY];
    const day = Math.floor(wall / DAY);
    const phase = widthMs < DAY ? Math.floor(modulo(wall, DAY) / widthMs) : widthMs === DAY ? weekdayOf(day) : 0;
    const restPhase = scanning && widthMs === DAY && this.#check.holidays?.(day) ? SUNDAY : undefined;
    // The first rows of a month may come after a long weekend, and those of another zone a day early.
    const [from, to] = [wall - 4 * DAY, wall + widthMs].map((instant) => new Date(instant).getUTCMonth());
    const place = { phase: scanning ? phase : 0, restPhase, isMonthTurn: from !== to };
    this.#places.set(at, place);
    return place;
  }

  /** The entries before an instant that count as normal, oldest first. */
  before(group: Group, entries: readonly Entry[], until: number): Seen[] {
    const { memory, timing } = this.#check;
    const { forgetBefore, retrainedAt } = this.#overridesOf(group, entries[0]?.column ?? "");
    const watchedSince = Math.max(memory.watchedSince ?? Infinity, retrainedAt);
    const seen: Seen[] = [];
    let streak = 0;
    for (const entry of entries) {
      const { at, flag, summary, earlySpan, isPartial } = entry;
      if (at >= until || at < forgetBefore) continue;
      streak = flag ? streak + 1 : 0;
      const said = this.verdictOn(group, entry);
      const hasLasted = at < watchedSince && streak >= LASTING_BUCKETS;
      const accepted = !flag ? undefined : said === "new_normal" ? "person" : hasLasted ? "lasted" : undefined;
      const isOdd = flag !== undefined || isPartial || this.placeOf(at).restPhase !== undefined;
      if (said === "one_off" || (isOdd && !accepted)) continue;
      seen.push({ at, summary: earlySpan ? { ...summary, span: earlySpan } : summary, accepted, ...this.placeOf(at) });
    }
    return seen.slice(-learnedBuckets(timing));
  }
}
