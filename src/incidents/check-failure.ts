import { timingOf } from "../monitors/timing.ts";
import { NO_ROWS } from "../monitors/words.ts";
import { isSourceWide, type CheckErrorCode } from "../queries/errors.ts";
import { DAY } from "../time/duration.ts";
import type { RunResult } from "./run-result.ts";

/** `sparse` is `empty` again, soon after the last time. `rule` is a rule that watches less than it should. */
export type FailureCode = CheckErrorCode | "empty" | "sparse" | "rule";

/** Only `checked` is a recovery. `replaced`: it now fails in another way. */
export type FailureEnding = "checked" | "replaced" | "edited" | "paused" | "deleted";

/** A spell in which a monitor could not check or found no rows, or a rule could not be matched. */
export interface CheckFailure {
  id: string;
  monitorId: string | null;
  /** The monitor's id, or the owner that the rule gives. Null once it has ended. */
  openFor: string | null;
  /** The source that is down, which may not be the monitor's own; for any other failure, the monitor's. */
  source: string;
  /** The monitor's, or the rule's. */
  name: string;
  code: FailureCode;
  reason: string;
  /** Where a rule reports. A monitor's failure follows the monitor's routing. */
  destinations?: string[];
  openedAt: number;
  /** People hear of it only if it lasts until then. */
  heldUntil: number | null;
  endedAt: number | null;
  ending: FailureEnding | null;
}

/** People hear of a table that was empty within the last week only once it has stayed so for a day and three points. */
export const SPARSE = { withinMs: 7 * DAY, leastMs: DAY, points: 3 };

export function isEmptiness(code: FailureCode): code is "empty" | "sparse" {
  return code === "empty" || code === "sparse";
}

export function stopsSource(code: FailureCode): boolean {
  return !isEmptiness(code) && code !== "rule" && isSourceWide(code);
}

/** The source that a run found down, if any. */
export function downSourceOf({ monitor, errorCode, errorSource }: RunResult): string | undefined {
  return errorCode && stopsSource(errorCode) ? (errorSource ?? monitor.spec.source) : undefined;
}

export const LASTING = { heldUntil: null, endedAt: null, ending: null };

export function endFailure(failure: CheckFailure, at: number, ending: FailureEnding): CheckFailure {
  return { ...failure, openFor: null, endedAt: at, ending };
}

function codeAfter(
  current: FailureCode | undefined,
  { monitor, status, errorCode }: RunResult,
): FailureCode | undefined {
  if (monitor.state.status === "error") return errorCode ?? current;
  const emptiness = current && isEmptiness(current) ? current : undefined;
  if (monitor.state.status === "empty") return emptiness ?? "empty";
  // Waiting for rows, or learning, is no sign that they are back.
  return status === "ok" || status === "anomaly" ? undefined : emptiness;
}

/** The monitor's failures that a run ends, rewords or opens, in that order. */
export function failuresAfter(
  current: CheckFailure | undefined,
  run: RunResult,
  { now, wasEmptyLately, newId }: { now: number; wasEmptyLately: boolean; newId: () => string },
): CheckFailure[] {
  const { id, spec, state } = run.monitor;
  const found = codeAfter(current?.code, run);
  const reason = state.error ?? state.progress.detail ?? state.progress.notes?.at(-1) ?? NO_ROWS;
  const source = downSourceOf(run) ?? spec.source;
  if (current && found === current.code && (!run.errorCode || source === current.source))
    return state.status !== "pending" && reason !== current.reason ? [{ ...current, reason }] : [];
  const ended = current ? [endFailure(current, now, found ? "replaced" : "checked")] : [];
  if (!found) return ended;
  const code = found === "empty" && wasEmptyLately ? "sparse" : found;
  const heldUntil = code === "sparse" ? now + Math.max(SPARSE.leastMs, SPARSE.points * timingOf(spec).spacingMs) : null;
  const about = { monitorId: id, openFor: id, source, name: spec.name };
  return [...ended, { id: newId(), ...about, ...LASTING, code, reason, openedAt: now, heldUntil }];
}
