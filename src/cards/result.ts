import { clip, type Block, type Card, type Inline } from "../blocks/card.ts";
import { findingsOf, type Finding } from "../incidents/findings.ts";
import type { RunResult } from "../incidents/run-result.ts";
import { typeOf } from "../monitors/registry.ts";
import { plural } from "../monitors/words.ts";
import { STATUSES, unexplained, type Point } from "../series/point.ts";
import { gapsOf } from "../time/windows.ts";
import { findingsText, hasFindings, otherFindingBlocks } from "./findings.ts";
import { gapsNote, listOf, noteBlock, pointLine, pointText, say, STATUS_WORDS } from "./wording.ts";

/* The answer to Run now, Rerun and Run once. */

function telling({ points, status }: RunResult): Point[] {
  return unexplained(points.filter((point) => point.status === status));
}

/** Undefined where the result is told point by point. */
function findingsFrom(result: RunResult): Finding[] | undefined {
  return hasFindings(result.monitor.spec) && result.status === "anomaly" ? findingsOf(telling(result)) : undefined;
}

/** Undefined where the result is told point by point. */
function passingText({ monitor: { spec }, points, status }: RunResult): string | undefined {
  const isPassing = points.length && (status === "ok" || status === "pending");
  return isPassing ? typeOf(spec).healthyWords?.(spec, points) : undefined;
}

function pointsText(result: RunResult): string {
  const { monitor, points, error } = result;
  const findings = findingsFrom(result);
  if (findings) return `. ${findingsText(monitor.spec, findings)}`;
  const passing = passingText(result);
  if (passing) return `. ${passing}`;
  const isCounted = points.length > 1 && !hasFindings(monitor.spec);
  // A bucket's own point speaks for all its columns.
  const last = telling(result).findLast(({ column }) => isCounted || column === undefined) ?? telling(result).at(-1);
  const judged = isCounted ? ` (${telling(result).length} of ${plural(points.length, "point")})` : "";
  return `${judged}. ${error ?? (last ? pointText(monitor.spec, last) : "")}`;
}

export function verdictText(result: RunResult): string {
  const { status, incident } = result;
  const standing =
    incident && incident.state !== "resolved" && status !== "anomaly" ? " Its incident still stands." : "";
  return `${STATUS_WORDS[status].label}${pointsText(result)}${standing}`.trim();
}

export function verdictBlocks(result: RunResult): Block[] {
  const { monitor, status, notes } = result;
  const listed = status === "ok" || passingText(result) || telling(result).length < 2 ? [] : telling(result);
  const findings = findingsFrom(result);
  return [
    ...(findings
      ? otherFindingBlocks(monitor.spec, findings)
      : listOf(listed, 8, (point) => pointLine(monitor.spec, point))),
    ...notes.map(noteBlock),
    ...gapsNote(gapsOf(monitor.state.progress.coverage)),
  ];
}

/** `opening` says who asked for what. */
export function resultCard(opening: readonly Inline[], results: readonly RunResult[]): Card {
  const [only] = results;
  if (only && results.length === 1) {
    const text = `${only.monitor.spec.name}: ${verdictText(only)}`;
    return say(text, [...opening, text], ...verdictBlocks(only));
  }
  const ranked = STATUSES.map((status) => results.filter((result) => result.status === status));
  const counts = ranked.flatMap((same) => (same[0] ? `${STATUS_WORDS[same[0].status].label}: ${same.length}` : []));
  const text = `${plural(results.length, "monitor")}. ${counts.join(". ")}.`;
  const unwell = ranked.flat().filter(({ status }) => status !== "ok");
  return say(
    text,
    [...opening, text],
    ...listOf(unwell, 10, (result) => [{ bold: result.monitor.spec.name }, `: ${clip(verdictText(result), 200)}`]),
  );
}
