import { summaryCard, worstFirst } from "../cards/summary.ts";
import * as notes from "../cards/thread-notes.ts";
import {
  isUnresolved,
  isWaiting,
  severityOf,
  severityRank,
  worstSeverity,
  type IncidentWithMonitor,
} from "../incidents/incident.ts";
import { groupBy } from "../lists.ts";
import { summaryById, type Summary } from "../store/incidents.ts";
import { messagesAbout } from "../store/outbox.ts";
import { briefsInSummary } from "../store/overview.ts";
import { casesOf, shownAt, subjectOf } from "./cases.ts";
import { incidentEvent, sourceEvent } from "./events.ts";
import { setFollowUps } from "./follow-ups.ts";
import { isChat, type Subject } from "./job.ts";
import type { Transaction } from "./outgoing.ts";
import { mentionsOf, peopleOf } from "./routing.ts";

/* A summary begins and ends at each destination by itself, with the incidents that it shows there. */

/** Makes a summary known at those of the destinations that do not know it yet. */
export function announceSummary(
  { config, outgoing, at }: Transaction,
  summary: Summary,
  members: readonly IncidentWithMonitor[],
  destinations: Iterable<string>,
): void {
  for (const destination of destinations) {
    const cases = shownAt(config, destination, members);
    const type = summary.source ? "incident.opened" : "notice";
    const card = summaryCard({ summary, cases });
    const event = sourceEvent(type, summary.source ?? "tablewatch", worstSeverity(cases), at, card);
    outgoing.announce(`summary:${summary.id}`, [destination], { event, monitorId: cases[0]?.monitor.id });
  }
}

export function audienceOf({ config }: Transaction, cases: readonly IncidentWithMonitor[]): Set<string> {
  return new Set(cases.flatMap(({ monitor }) => peopleOf(config, monitor.spec)));
}

/** Stored incidents join a storm's summary: quietly, unless one is more severe than all that a destination knows of. */
export async function announceJoiners(
  transaction: Transaction,
  summary: Summary,
  joiners: readonly IncidentWithMonitor[],
): Promise<void> {
  const { db, config, outgoing, at } = transaction;
  const subject: Subject = `summary:${summary.id}`;
  const known = new Set((await messagesAbout(db, [subject])).map(({ destination }) => destination));
  const audience = [...audienceOf(transaction, joiners)];
  const untold = audience.filter((destination) => !known.has(destination));
  if (untold.length) announceSummary(transaction, summary, await casesOf(db, subject), untold);
  outgoing.update(subject);

  const joining = new Set(joiners.map(subjectOf));
  const members = await briefsInSummary(db, summary.id);
  const before = members.filter((one) => isUnresolved(one) && !joining.has(subjectOf(one)));
  for (const destination of audience.filter((one) => known.has(one))) {
    const standing = before.filter(({ monitor }) => peopleOf(config, monitor.spec).includes(destination));
    const arriving = worstFirst(shownAt(config, destination, joiners));
    const [worst] = arriving;
    if (!worst || severityRank(arriving) >= severityRank(standing)) continue;
    const { monitor, incident } = worst;
    const reply = notes.joinedSummary(worst, mentionsOf(config, monitor.spec));
    const event = sourceEvent("incident.opened", monitor.spec.source, worstSeverity(arriving), at, reply);
    if (isChat(destination) || !standing.length) {
      outgoing.update(subject, { to: [destination], reply, broadcast: true, event, monitorId: monitor.id });
    } else {
      // A pager stays silent for a second trigger of an alert, so this needs an alert of its own.
      const opened = incidentEvent("incident.opened", monitor, incident, at);
      outgoing.announce(subjectOf(worst), [destination], { event: opened, monitorId: monitor.id });
    }
  }
  const followed = new Set(
    known.size ? before.filter((one) => isWaiting(one, at)).map(({ monitor }) => severityOf(monitor.spec)) : [],
  );
  const unfollowed = joiners.filter(({ monitor }) => !followed.has(severityOf(monitor.spec)));
  setFollowUps(transaction, subject, unfollowed);
}

/** Updates the summaries of stored incidents. Where all that one shows are resolved or acknowledged now, so is it. */
export async function updateSummaries(
  { db, config, outgoing, at }: Transaction,
  cases: readonly IncidentWithMonitor[],
  acknowledged: boolean,
): Promise<void> {
  for (const [id, changed] of groupBy(cases, ({ incident }) => incident.summaryId ?? "")) {
    if (!id) continue;
    const subject: Subject = `summary:${id}`;
    outgoing.update(subject);
    const settled = new Set(changed.filter((one) => acknowledged || !isUnresolved(one)).map(subjectOf));
    const source = settled.size ? (await summaryById(db, id))?.source : undefined;
    if (!source) continue;
    const members = await briefsInSummary(db, id);
    for (const { destination } of await messagesAbout(db, [subject])) {
      const shown = shownAt(config, destination, members);
      // An edit may have moved the incidents that a pager was told of elsewhere, and its alert must still end.
      const mustEnd = destination.startsWith("pagerduty:") && !members.some(isUnresolved);
      if (!mustEnd && !shown.some((one) => settled.has(subjectOf(one)))) continue;
      const [to, severity] = [[destination], worstSeverity(shown)];
      if (!shown.some(isUnresolved)) {
        const reply = notes.stormOver(source);
        const event = sourceEvent("incident.resolved", source, severity, at, reply);
        outgoing.update(subject, { to, reply, event, broadcast: changed.some(({ incident }) => !incident.resolvedBy) });
      } else if (acknowledged && shown.every(({ incident }) => incident.state !== "open")) {
        const event = sourceEvent("incident.acknowledged", source, severity, at, notes.stormTaken(source));
        outgoing.update(subject, { to, event });
      }
    }
  }
}
