import { newestSeries, type IncidentWithMonitor } from "../incidents/incident.ts";
import type { Escalation } from "../incidents/transitions.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { typeOf } from "../monitors/registry.ts";
import { plural } from "../monitors/words.ts";
import { plainText, type Button, type Card, type Inline } from "../blocks/card.ts";
import { incidentText, resolutionLine, severityLabel, shortName } from "./incident.ts";
import { worstFirst } from "./summary.ts";
import { button, buttons, mentionLine, pointText, runNowButton, say, scheduleText } from "./wording.ts";

/* The short messages of an incident's thread. */

/** The first reply in the thread of a monitor or an incident. */
export function threadOpener(monitor: Monitor): Card {
  const { spec } = monitor;
  const line = [
    spec.description ? `${spec.description}\n` : "",
    `${typeOf(spec).describe(spec)}. ${scheduleText(spec)}.`,
  ];
  return say(`About ${spec.name}`, line, ...buttons(runNowButton(monitor)));
}

export function resolvedNote({ monitor, incident }: IncidentWithMonitor): Card {
  return say(`Resolved: ${monitor.spec.name}. ${plainText(resolutionLine(incident))}`);
}

export function repairedNote({ spec }: Monitor): Card {
  return say(`Repaired: every bucket of this ${spec.name} incident is healthy now.`);
}

/** The one incident in a sentence, or how many there are and the worst. */
function about(cases: readonly IncidentWithMonitor[]): string {
  const [worst] = worstFirst(cases);
  const text = worst ? `${shortName(worst.monitor)}. ${incidentText(worst)}` : "";
  return cases.length > 1 ? `${plural(cases.length, "incident")}. Worst: ${text}` : text;
}

/** These are notifications of their own, so each starts with how bad it is. */
function alarm(cases: readonly IncidentWithMonitor[], text: string, people: readonly string[], action?: Button): Card {
  const [worst] = worstFirst(cases);
  const line = `${worst ? severityLabel(worst.monitor) : ""}: ${text}`;
  return say(line, line, ...mentionLine(people), ...buttons(action));
}

export function failingAgain(one: IncidentWithMonitor, people: readonly string[]): Card {
  return alarm([one], `Failing again: ${about([one])}`, people);
}

export function joinedSummary(one: IncidentWithMonitor, people: readonly string[]): Card {
  const open = button("Open", "show", `incident:${one.incident.id}`);
  return alarm([one], `${about([one])} It has joined this summary.`, people, open);
}

export function failingDownstream(cases: readonly IncidentWithMonitor[], people: readonly string[]): Card {
  return alarm(cases, `Also failing downstream: ${about(cases)}`, people);
}

export function escalationNote(
  cases: readonly IncidentWithMonitor[],
  why: Escalation,
  people: readonly string[],
): Card {
  const only = cases.length === 1 ? cases[0] : undefined;
  if (why === "worse") return alarm(cases, `Markedly worse: ${about(cases)}`, people);
  if (why === "new_series") {
    const newest = only && newestSeries(only.incident);
    const text = newest ? `${shortName(only.monitor)}. ${pointText(only.monitor.spec, newest)}` : about(cases);
    return alarm(cases, `A new failure: ${text}`, people);
  }
  const who = only ? `${shortName(only.monitor)} has` : `${plural(cases.length, "monitor")} have`;
  const text = `${who} settled at a new level. If that is right, make it the new normal.`;
  return say(text, text, ...buttons(only && button("New normal", "new_normal", `incident:${only.incident.id}`)));
}

export function reminder(cases: readonly IncidentWithMonitor[], people: readonly string[], subject: string): Card {
  const label = subject.startsWith("summary:") ? "Acknowledge all" : "Acknowledge";
  const acknowledge = button(label, "acknowledge", subject, { style: "primary" });
  return alarm(cases, `Not acknowledged yet: ${about(cases)}`, people, acknowledge);
}

export function stillFailing(cases: readonly IncidentWithMonitor[], people: readonly string[]): Card {
  return alarm(cases, `Still failing after the snooze: ${about(cases)}`, people);
}

export function escalated(): Card {
  return say("Nobody has acknowledged this, so it has been escalated.");
}

export function stormTaken(source: string): Card {
  return say(`Acknowledged: every incident in this summary for ${source}.`);
}

export function stormOver(source: string): Card {
  return say(`Resolved: every incident in this summary for ${source}.`);
}

/** "Acknowledged by …", as the history in a thread. */
export function deedNote(actor: { id: string; name: string }, deed: readonly Inline[]): Card {
  const line = [{ person: actor.id, name: actor.name }, " ", ...deed];
  const isUnnamed = (piece: Inline): boolean => typeof piece === "object" && "person" in piece && !piece.name;
  return say(plainText(line.map((piece) => (isUnnamed(piece) ? "a teammate" : piece))), line);
}

export function undeliverableNote({ spec }: Monitor, destination: string, reason: string): Card {
  const where: Inline = /^(slack|teams):/.test(destination) ? { channel: destination } : destination;
  const line = ["An alert for ", { bold: spec.name }, " could not be delivered to ", where, `. ${reason}`];
  return say(plainText(line), line, ...buttons(button("Send again", "resend", "all")));
}
