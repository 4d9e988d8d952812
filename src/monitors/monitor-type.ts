import type * as z from "zod";
import type { Block } from "../blocks/card.ts";
import type { Field, Values } from "../blocks/form.ts";
import type { Holidays } from "../detection/holidays.ts";
import type { FillHistory } from "../detection/fill-time.ts";
import type { Column, Table, TableStats } from "../queries/catalog.ts";
import type { Answer, Request } from "../queries/requests.ts";
import type { TrainingOverride } from "../series/training-overrides.ts";
import type { Point } from "../series/point.ts";
import type { SeriesSet } from "../series/series.ts";
import type { Range } from "../time/ranges.ts";
import type { RunWindow, Scanning } from "../time/windows.ts";
import type { BaseSpec, Conflict } from "./keys.ts";

/** What a monitor remembers between runs, besides its series. */
export interface Memory {
  /** The earliest time at which the table is known to have had rows. */
  rowsSince?: number;
  /** The table had rows and was found with none. */
  emptied?: boolean;
  /** History has been read from the table, this far back. */
  trainedMs?: number;
  /** The time column changes old rows, so only what runs observe is trusted. */
  rewritesPast?: boolean;
  /** The latest runs that found judged buckets with fewer rows. */
  shrankAt?: number[];
  fills?: FillHistory;
  pending?: Range[];
  /** By series key: the last write, and the counter or row count that showed it. */
  writes?: Record<string, { at?: number; count?: number }>;
  /** The two latest runs that no person asked for, older first. */
  routineRunsAt?: number[];
  /** From when people were told of what the model flags. */
  watchedSince?: number;
  rebuilt?: boolean;
  /** Table stats as the last run read them. `correction` is what a real count added to the metadata's row count. */
  stats?: TableStats & { correction?: number };
  columns?: { accepted: Column[]; seen: Column[] };
}

/** `schedule` is the scheduler; `pipeline` is `tablewatch run` or the API; `person` is a click or a command. */
export type Trigger = "schedule" | "pipeline" | "person";

export type Scope =
  | { kind: "present"; lookbackMs?: number }
  /** Rerun and Catch up. A monitor without buckets is judged for the present too. */
  | { kind: "ranges"; ranges: Range[] }
  | { kind: "backtest"; range: Range };

export interface Timing {
  schedule: string;
  zone: string;
  /** Absent when the monitor has no buckets. */
  scanning?: Scanning;
  /** The time that one point stands for. */
  spacingMs: number;
  trainingMs: number;
}

/** One monitor's part in a run. A check changes `memory` and `series`, and both are dropped if it throws. */
export interface Check {
  now: number;
  trigger: Trigger;
  scope: Scope;
  timing: Timing;
  /** Which buckets a run for the present looks at. */
  window?: RunWindow;
  table: Table | undefined;
  holidays?: Holidays;
  memory: Memory;
  series: SeriesSet;
  overrides: readonly TrainingOverride[];
  /** The open incident's unrepaired anomalies. */
  standing: readonly Point[];
  /** Groups that are snoozed or retired, and so not judged. */
  isMuted(group: string | null | undefined): boolean;
}

export interface Outcome {
  points: Point[];
  /** The buckets that now count as judged. */
  judged?: Range[];
  /** What a reader should know about how the table was checked. */
  notes?: string[];
  /** No verdict yet: the table may be in the middle of a reload. */
  lookAgain?: boolean;
}

/** A step that needs the warehouse: it yields requests, and is resumed with their answers. It does no I/O itself. */
export type Asking<Result> = Generator<readonly Request[], Result, readonly unknown[]>;

export function* askAll<Asked extends Request>(requests: readonly Asked[]): Asking<Answer<Asked>[]> {
  return (yield requests) as Answer<Asked>[];
}

export function* ask<Asked extends Request>(request: Asked): Asking<Answer<Asked>> {
  return (yield [request])[0] as Answer<Asked>;
}

export interface FormContext {
  values: Values;
  table?: Table;
  timeExamples: readonly string[];
  /** Whether the less common fields are on show. */
  advanced: boolean;
}

export type Unit = "count" | "percent" | "seconds" | "number";

/** What is wrong with a table when the monitor fails: when and how many rows came, what they hold, or its columns. */
export type Fault = "rows" | "values" | "shape";

export interface MonitorType<Spec extends BaseSpec = BaseSpec> {
  label: string;
  fault: Fault;
  schema: z.ZodObject & z.ZodType<Spec>;
  conflicts?(spec: Spec): Conflict[];
  /** The type's own fields. A field's `value` is its default. */
  fields(context: FormContext): (Field | Block)[];
  /** What it measures, beyond the table, row time, filter and grouping. A change starts a new series. */
  measures?(spec: Spec): unknown;
  /** Whether it still has a series for a column. Without this, it has. */
  watches?(spec: Spec, column: string): boolean;
  hasBuckets?(spec: Spec): boolean;
  /** Whether a model sets the limits. */
  learns(spec: Spec): boolean;
  defaultSchedule?(spec: Spec): string;
  unit(spec: Spec, column?: string): Unit;
  /** The rule in a few words, for cards. */
  describe(spec: Spec): string;
  /** Set where a run may be given a lookback. `fallback` is the one that the definition has. */
  lookback?(spec: Spec): { fallback?: string } | undefined;
  /** Makes what was last seen the baseline, or names what the definition itself requires and the table lacks. */
  accept?(spec: Spec, memory: Memory): { memory: Memory } | { required: string[] };
  check(spec: Spec, check: Check): Asking<Outcome>;
}
