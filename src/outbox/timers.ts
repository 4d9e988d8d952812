import * as notes from "../cards/thread-notes.ts";
import {
  IN_MAINTENANCE,
  isSnoozed,
  isUnresolved,
  isWaiting,
  severityOf,
  type IncidentWithMonitor,
} from "../incidents/incident.ts";
import { summaryById } from "../store/incidents.ts";
import { messagesAbout } from "../store/outbox.ts";
import { updateCopies } from "./announce-incidents.ts";
import { announceAt, announceNew, lookAgainAfterMaintenance } from "./announce-new.ts";
import { tell } from "./announce-news.ts";
import { announceSummary, audienceOf } from "./announce-summaries.ts";
import { announceLasting } from "./announce-troubles.ts";
import { casesOf, saveCases } from "./cases.ts";
import { outsideMaintenance, setFollowUps } from "./follow-ups.ts";
import { splitSubject, type Subject, type Timer } from "./job.ts";
import type { Transaction } from "./outgoing.ts";
import { followUpOf, maintenanceUntil, mentionsOfAll } from "./routing.ts";

type Ringing = (transaction: Transaction, subject: Subject, cases: readonly IncidentWithMonitor[]) => Promise<void>;

/** Announces what maintenance held back and is still failing. What has resolved meanwhile is never announced. */
async function endMaintenance(transaction: Transaction, held: readonly IncidentWithMonitor[]): Promise<void> {
  const { db, config, at } = transaction;
  const released: IncidentWithMonitor[] = [];
  let nextEnd = Infinity;
  for (const one of held) {
    const { incident, monitor } = one;
    const snoozeEnd = isSnoozed(incident, at) ? incident.snoozedUntil : undefined;
    const endsAt = isUnresolved(one) ? (maintenanceUntil(config, monitor.spec, at) ?? snoozeEnd) : undefined;
    if (endsAt) nextEnd = Math.min(nextEnd, endsAt);
    else released.push({ monitor, incident: { ...incident, summaryId: null, snoozedUntil: null } });
  }
  if (released.length < held.length) lookAgainAfterMaintenance(transaction, nextEnd);
  await saveCases(db, released);
  await announceNew(transaction, released.filter(isUnresolved));
}

const wake: Ringing = async (transaction, subject, cases) => {
  const { db, config, at } = transaction;
  const due = cases.filter(({ incident }) => incident.snoozedUntil !== null && !isSnoozed(incident, at));
  const awake = await outsideMaintenance(transaction, due);
  for (const { incident } of awake) incident.snoozedUntil = null;
  await saveCases(db, awake);
  await updateCopies(transaction, awake);
  const note = (here: readonly IncidentWithMonitor[]) => notes.stillFailing(here, mentionsOfAll(config, here));
  await tell(transaction, subject, awake, { note, broadcast: true, event: "incident.updated" });
  setFollowUps(transaction, subject, awake);
};

function waitingAmong(transaction: Transaction, cases: readonly IncidentWithMonitor[]): Promise<IncidentWithMonitor[]> {
  const waiting = cases.filter((one) => isWaiting(one, transaction.at));
  return outsideMaintenance(transaction, waiting);
}

const remind: Ringing = async (transaction, subject, cases) => {
  const note = (here: readonly IncidentWithMonitor[]) =>
    notes.reminder(here, mentionsOfAll(transaction.config, here), subject);
  await tell(transaction, subject, await waitingAmong(transaction, cases), { note, broadcast: true });
};

const escalate: Ringing = async (transaction, subject, cases) => {
  const { db, config, outgoing, at } = transaction;
  const known = new Set((await messagesAbout(db, [subject])).map(({ destination }) => destination));
  const pending = (await waitingAmong(transaction, cases)).flatMap((one) => {
    const { escalateTo, escalateAfterMs = 0 } = followUpOf(config, severityOf(one.monitor.spec));
    const to = escalateTo.filter((destination) => !known.has(destination));
    return to.length ? { one, to, dueAt: one.incident.openedAt + escalateAfterMs } : [];
  });
  // One that joined a summary late gets its full time.
  const nextAt = pending.reduce((soonest, { dueAt }) => (dueAt > at ? Math.min(soonest, dueAt) : soonest), Infinity);
  if (Number.isFinite(nextAt)) outgoing.setTimer("escalate", subject, nextAt);
  const due = pending.filter(({ dueAt }) => dueAt <= at);
  if (!due.length) return;
  const escalated = due.map(({ one }) => one);
  await tell(transaction, subject, escalated, { note: notes.escalated });
  const summary = await summaryById(db, splitSubject(subject).id);
  if (summary) announceSummary(transaction, summary, cases, new Set(due.flatMap(({ to }) => to)));
  else for (const { one, to } of due) announceAt(transaction, one, to);
};

const digest: Ringing = async (transaction, subject, cases) => {
  const summary = await summaryById(transaction.db, splitSubject(subject).id);
  if (summary) announceSummary(transaction, summary, cases, audienceOf(transaction, cases));
  transaction.outgoing.update(subject);
};

/** Does what a timer was set for, if it still applies. */
export async function ring(transaction: Transaction, { purpose, subject }: Timer): Promise<void> {
  const { kind, id } = splitSubject(subject);
  if (kind === "trouble") return announceLasting(transaction, id);
  const cases = await casesOf(transaction.db, subject);
  if (id === IN_MAINTENANCE) return endMaintenance(transaction, cases);
  return { wake, remind, escalate, digest }[purpose](transaction, subject, cases);
}
