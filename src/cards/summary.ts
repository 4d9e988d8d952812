import { excess, leadAnomaly, severityRank, startedAt, type IncidentWithMonitor } from "../incidents/incident.ts";
import { SEVERITIES } from "../monitors/keys.ts";
import { plural } from "../monitors/words.ts";
import type { Block, Card } from "../blocks/card.ts";
import { incidentText, severityLabel, shortName } from "./incident.ts";
import { button, buttons, mentionLine, shorten } from "./wording.ts";

export interface SummaryView {
  /** A storm on a source, or without one a digest. */
  summary: { id: string; source: string | null; openedAt: number };
  cases: readonly IncidentWithMonitor[];
  mentions?: readonly string[];
}

const LISTED = 8;

export function worstFirst(cases: readonly IncidentWithMonitor[]): IncidentWithMonitor[] {
  const ranked = cases.map((one) => {
    const lead = leadAnomaly(one.incident);
    return {
      one,
      rank: (one.incident.state === "resolved" ? SEVERITIES.length : 0) + severityRank([one]),
      excess: lead ? excess(lead) : 0,
    };
  });
  return ranked
    .sort(
      (a, b) => a.rank - b.rank || b.excess - a.excess || (a.one.monitor.spec.name < b.one.monitor.spec.name ? -1 : 1),
    )
    .map(({ one }) => one);
}

/** One incident in a list, with a button that shows its card. */
export function incidentRow(one: IncidentWithMonitor): Block {
  const { incident, monitor } = one;
  const table = monitor.spec.table ? `In ${shorten(monitor.spec.table, 80)}, since ` : "Since ";
  const owner = incident.state === "acknowledged" && incident.ownerName ? ` by ${incident.ownerName}` : "";
  const state = incident.state !== "open" ? `, ${incident.state}${owner}` : incident.snoozedUntil ? ", snoozed" : "";
  return {
    kind: "text",
    line: [
      { bold: shortName(monitor) },
      ` (${severityLabel(monitor).toLowerCase()}${state})\n${shorten(incidentText(one), 240)} ${table}`,
      { time: startedAt(incident) },
      ".",
    ],
    button: button("Open", "show", `incident:${incident.id}`),
  };
}

export function summaryCard({ summary, cases, mentions = [] }: SummaryView): Card {
  const ordered = worstFirst(cases);
  const count = (state: string): number => cases.filter(({ incident }) => incident.state === state).length;
  const unresolved = cases.length - count("resolved");
  const total = plural(cases.length, "incident");
  const title = summary.source
    ? `${unresolved ? "" : "Resolved: "}${total} on ${summary.source}`
    : `Daily digest: ${total}`;
  const [worst] = ordered;
  const target = `summary:${summary.id}`;
  const states = ["open", "acknowledged", "resolved"].filter(count).map((state) => `${count(state)} ${state}`);
  const since = cases.reduce((first, { incident }) => Math.min(first, startedAt(incident)), summary.openedAt);
  const more = `… and ${plural(cases.length - LISTED, "more", "more")}.`;
  const listAll = button("List all", "list_incidents", `0 ${target}`);
  const dialog = { opensDialog: true };
  return {
    summary:
      unresolved && worst
        ? `${severityLabel(worst.monitor)}: ${title}. Worst: ${shortName(worst.monitor)}. ${incidentText(worst)}`
        : title,
    title,
    tone: count("open") && summary.source ? "bad" : unresolved ? "warning" : "good",
    blocks: [
      {
        kind: "text",
        line: [`${states.join(", ")}. `, ...(summary.source ? ["Since ", { time: since }, ". "] : [])],
      },
      ...(unresolved && summary.source ? mentionLine(mentions) : []),
      // Above the list, which is longer than a phone's screen.
      ...buttons(
        count("open") > 0 && button("Acknowledge all", "acknowledge", target, { style: "primary" }),
        ...(unresolved ? [button("Rerun all", "rerun", target), button("Catch up all", "catch_up", target)] : []),
        ...(unresolved
          ? [button("Snooze all", "ask_snooze", target, dialog), button("Resolve all", "ask_resolve", target, dialog)]
          : []),
      ),
      ...ordered.slice(0, LISTED).map(incidentRow),
      ...(cases.length > LISTED ? [{ kind: "text" as const, line: more, button: listAll }] : []),
    ],
  };
}
