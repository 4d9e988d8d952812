import {
  IN_MAINTENANCE,
  isSnoozed,
  isUnresolved,
  leadAnomaly,
  severityOf,
  startedAt,
  unrepaired,
} from "../incidents/incident.ts";
import type { Anomaly, IncidentWithMonitor, Incident } from "../incidents/incident.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { canBeTaught, canInvestigate, typeOf } from "../monitors/registry.ts";
import { plural } from "../monitors/words.ts";
import { formatDuration, SECOND } from "../time/duration.ts";
import { gapsOf } from "../time/windows.ts";
import { plainText, type Block, type Card, type Inline } from "../blocks/card.ts";
import { button, buttons, gapsNote, listOf, mentionLine, pointLine, pointText, shorten, whereLine } from "./wording.ts";

export interface IncidentView extends IncidentWithMonitor {
  now: number;
  chart?: Block;
  /** Incidents on tables built from this one, which have no message of their own. */
  downstream?: readonly IncidentWithMonitor[];
  mentions?: readonly string[];
}

const LISTED = 5;
const PAUSE_WARNING = "Nothing checks this until an editor resumes it. To quiet it for a time, use Snooze instead.";

export function severityLabel({ spec }: Monitor): string {
  return severityOf(spec).replace(/^./, (first) => first.toUpperCase());
}

/** Short enough that a notification still has room for what is wrong. */
export function shortName({ spec }: Monitor): string {
  return shorten(spec.name, 80);
}

/** What is wrong, in a sentence. */
export function incidentText({ monitor, incident }: IncidentWithMonitor): string {
  const lead = leadAnomaly(incident);
  const others = incident.anomalies.length - 1;
  return `${lead ? pointText(monitor.spec, lead) : ""}${others > 0 ? ` And ${plural(others, "other anomaly", "other anomalies")}.` : ""}`;
}

export function resolutionLine({ resolution, resolvedBy, note, anomalies }: Incident): Inline[] {
  const by = resolvedBy ?? "someone";
  const left = anomalies.filter(({ state }) => state === "passed").length;
  const never = left ? ` ${plural(left, "bucket was", "buckets were")} never repaired.` : "";
  const words = {
    repaired: "Measured again, and healthy.",
    recovered: `Later points are healthy.${never}`,
    by_hand: `Resolved by ${by}.${never}`,
    expected: `Marked as expected by ${by}.`,
    closed: "Closed: its monitor was deleted, or now measures something else.",
  };
  return [words[resolution ?? "repaired"], note ? ` Note: ${note}` : ""];
}

function ownerLine({ state, owner, ownerName }: Incident): Inline[] {
  if (!owner) return [];
  // An assignee's name is not known, and only a mention shows it. Editing a message pings nobody.
  const person = ownerName ? { person: owner, name: ownerName } : { person: owner, notify: true };
  const verb = state === "open" ? "Assigned to " : ownerName ? "Acknowledged by " : "Acknowledged, and assigned to ";
  return [verb, person, "."];
}

function stateLines(incident: Incident, now: number): Inline[][] {
  const { state, snoozedUntil, resolvedAt, summaryId } = incident;
  if (state === "resolved") return [[{ time: resolvedAt ?? now }, " · ", ...resolutionLine(incident)]];
  return [
    ownerLine(incident),
    isSnoozed(incident, now) ? ["Snoozed until ", { time: snoozedUntil ?? now }, "."] : [],
    summaryId === IN_MAINTENANCE ? ["In maintenance, so not announced yet."] : [],
  ].filter((line) => line.length);
}

function silenceFacts(lead: Anomaly | undefined): Block[] {
  if (!lead?.silence || lead.value === null) return [];
  const { lastWriteAt, expectedAt } = lead.silence;
  const facts = [
    { label: "time_since_last_write", value: formatDuration(lead.value * SECOND) },
    { label: "Last write", value: [{ time: lastWriteAt }] },
    ...(expectedAt === undefined ? [] : [{ label: "Write expected by", value: [{ time: expectedAt }] }]),
  ];
  return [{ kind: "facts", facts }];
}

function actionBlocks({ incident, monitor }: IncidentWithMonitor): Block[] {
  const target = `incident:${incident.id}`;
  const { spec } = monitor;
  if (incident.state === "resolved") {
    const repairable = incident.resolution !== "closed" && incident.anomalies.some(({ state }) => state === "passed");
    return buttons(repairable && button("Rerun", "rerun", target));
  }
  const dialog = { opensDialog: true };
  return [
    ...buttons(
      incident.state === "open" && button("Acknowledge", "acknowledge", target, { style: "primary" }),
      button("Rerun", "rerun", target),
      typeOf(spec).accept ? button("Accept change", "accept_schema", target) : button("Catch up", "catch_up", target),
    ),
    ...buttons(
      button("Snooze", "ask_snooze", target, dialog),
      button("Resolve", "ask_resolve", target, dialog),
      button("Assign", "ask_assign", target, dialog),
      canBeTaught(spec) && button("Expected", "ask_expected", target, dialog),
      canInvestigate(spec) && button("Investigate", "investigate", target, dialog),
      monitor.paused
        ? button("Resume monitor", "resume", monitor.id)
        : button("Pause monitor", "pause", monitor.id, { confirm: PAUSE_WARNING }),
    ),
  ];
}

function anomalyBlocks({ incident, monitor: { spec } }: IncidentWithMonitor): Block[] {
  const lead = leadAnomaly(incident);
  const resolved = incident.state === "resolved";
  if (!lead) return [];
  if (incident.anomalies.length === 1) {
    return [
      { kind: "text", line: [resolved ? "It was: " : "", ...pointLine(spec, lead)] },
      ...(resolved ? [] : silenceFacts(lead)),
    ];
  }
  const left = unrepaired(incident);
  const repaired = incident.anomalies.length - left.length;
  const shown = left.length ? left : incident.anomalies;
  const ordered =
    shown.length > LISTED && shown.includes(lead) ? [lead, ...shown.filter((one) => one !== lead)] : shown;
  const heading = `${plural(shown.length, "anomaly", "anomalies")}${!left.length ? ", repaired" : resolved ? ", never repaired" : ""}`;
  return [
    { kind: "text", line: [{ bold: heading }, repaired && left.length ? ` (${repaired} more repaired)` : ""] },
    ...listOf(ordered, LISTED, (anomaly) => pointLine(spec, anomaly)),
    ...(resolved ? [] : silenceFacts(lead)),
  ];
}

function caveats({ monitor, incident, downstream = [] }: IncidentView): Block[] {
  if (incident.state === "resolved") return gapsNote(gapsOf(monitor.state.progress.coverage));
  const { error, progress } = monitor.state;
  const failing = downstream.filter(isUnresolved).map((one) => shortName(one.monitor));
  const lines = [
    error ? `The latest run could not check: ${error}` : [],
    monitor.paused ? "The monitor is paused." : [],
    failing.length ? `Also failing downstream (${failing.length}): ${failing.slice(0, 10).join(", ")}` : [],
    progress.notes ?? [],
  ];
  return [...lines.flat().map((line): Block => ({ kind: "note", line })), ...gapsNote(gapsOf(progress.coverage))];
}

export function incidentCard(view: IncidentView): Card {
  const { incident, monitor, now, chart, mentions = [] } = view;
  const { spec } = monitor;
  const resolved = incident.state === "resolved";
  const label = resolved ? "Resolved" : severityLabel(monitor);
  const where: Inline[] = [`${typeOf(spec).label} of `, ...whereLine(spec), ", since ", { time: startedAt(incident) }];
  const downstream = view.downstream?.filter(isUnresolved).length;
  const spread = downstream ? ` ${downstream} more failing downstream.` : "";
  const what = resolved ? plainText(resolutionLine(incident)) : incidentText(view) + spread;
  return {
    summary: `${label}: ${shortName(monitor)}. ${what} ${plainText(where)}.`,
    title: `${label}: ${spec.name}`,
    tone: resolved
      ? incident.resolution === "repaired"
        ? "good"
        : "neutral"
      : incident.state === "open"
        ? "bad"
        : "warning",
    blocks: [
      { kind: "text", line: where },
      ...anomalyBlocks(view),
      ...stateLines(incident, now).map((line): Block => ({ kind: "text", line })),
      ...(resolved ? [] : mentionLine(mentions)),
      ...caveats(view),
      ...(chart ? [chart] : []),
      ...actionBlocks(view),
    ],
  };
}
