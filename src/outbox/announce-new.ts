import * as notes from "../cards/thread-notes.ts";
import { digestId, IN_MAINTENANCE, severityOf, type IncidentWithMonitor } from "../incidents/incident.ts";
import { groupBy } from "../lists.ts";
import { lineageOf, type Lineage } from "../runs/lineage.ts";
import { saveSummary, selfResolvedSince } from "../store/incidents.ts";
import { messagesAbout } from "../store/outbox.ts";
import { HOUR, MINUTE } from "../time/duration.ts";
import { tellEach } from "./announce-news.ts";
import { announceJoiners } from "./announce-summaries.ts";
import { saveCases, subjectOf } from "./cases.ts";
import { incidentEvent } from "./events.ts";
import { setFollowUps } from "./follow-ups.ts";
import { joinStorm, joinUpstream } from "./grouping.ts";
import { isChat } from "./job.ts";
import type { Transaction } from "./outgoing.ts";
import * as routing from "./routing.ts";

/* The first word about an incident: on its own, or through a digest, an upstream incident or a storm's summary. */

/** A monitor that fails again this soon after recovering reopens its message, and from its third time quietly. */
export const FLAPPING = { withinMs: 2 * HOUR, quietAfter: 2, remindAfterMs: 15 * MINUTE };
/** Windows are looked at again this often, since the config file may shorten or remove them. */
const MAINTENANCE_LOOK_MS = 5 * MINUTE;

/** A Teams personal chat has no threads: a reply there would be a second notification, on top of the alert. */
const hasThreads = (destination: string): boolean => !/^teams:(?!19)/.test(destination);

export function announceAt(
  { outgoing, at }: Transaction,
  one: IncidentWithMonitor,
  destinations: readonly string[],
): void {
  if (!destinations.length) return;
  const { monitor, incident } = one;
  const event = incidentEvent("incident.opened", monitor, incident, at);
  for (const destination of destinations) {
    const reply = isChat(destination) && hasThreads(destination) ? notes.threadOpener(monitor) : undefined;
    outgoing.announce(subjectOf(one), [destination], { event, reply, monitorId: monitor.id });
  }
}

/** All that maintenance holds share a timer, so that those of one window come back as one storm. */
export function lookAgainAfterMaintenance({ outgoing, at }: Transaction, endsAt = Infinity): void {
  const nextLook = (Math.floor(at / MAINTENANCE_LOOK_MS) + 1) * MAINTENANCE_LOOK_MS;
  outgoing.setTimer("wake", `summary:${IN_MAINTENANCE}`, Math.min(endsAt, nextLook));
}

/** Holds incidents back for maintenance or a digest, and gives the rest. */
async function holdBack(
  transaction: Transaction,
  opened: readonly IncidentWithMonitor[],
): Promise<IncidentWithMonitor[]> {
  const { db, config, outgoing, at } = transaction;
  const [windowEnds, digestTimes] = [new Set<number>(), new Set<number>()];
  for (const one of opened) {
    const { spec } = one.monitor;
    const endsAt = routing.maintenanceUntil(config, spec, at);
    if (endsAt !== undefined) {
      one.incident.summaryId = IN_MAINTENANCE;
      windowEnds.add(endsAt);
      continue;
    }
    announceAt(transaction, one, routing.destinationsOf(config, spec).filter(routing.isWebhook));
    const digestAt = routing.nextDigestAt(config, spec, at);
    if (digestAt === undefined) continue;
    one.incident.summaryId = digestId(digestAt);
    digestTimes.add(digestAt);
  }
  for (const endsAt of windowEnds) lookAgainAfterMaintenance(transaction, endsAt);
  for (const dueAt of digestTimes) {
    await saveSummary(db, { id: digestId(dueAt), source: null, openedAt: dueAt, lastJoinedAt: at });
    outgoing.setTimer("digest", `summary:${digestId(dueAt)}`, dueAt);
  }
  return opened.filter(({ incident }) => !incident.summaryId);
}

async function announceAlone(transaction: Transaction, cases: readonly IncidentWithMonitor[]): Promise<void> {
  const { db, config, outgoing, at } = transaction;
  const ids = cases.map(({ monitor }) => monitor.id);
  const earlier = await selfResolvedSince(db, ids, at - FLAPPING.withinMs);
  const inChat = (await messagesAbout(db, cases.map(subjectOf))).filter(({ destination }) => isChat(destination));
  for (const one of cases) {
    const { monitor } = one;
    const subject = subjectOf(one);
    const flaps = earlier.get(monitor.id) ?? [];
    if (flaps[0] && !inChat.some((message) => message.subject === subject)) {
      const broadcast = flaps.length < FLAPPING.quietAfter;
      const reply = notes.failingAgain(one, broadcast ? routing.mentionsOf(config, monitor.spec) : []);
      outgoing.move(`incident:${flaps[0]}`, subject);
      outgoing.update(subject, { reply, broadcast, monitorId: monitor.id });
      // A flap that lasts is no flap, and has to be heard whatever its severity.
      if (!broadcast && !routing.followUpOf(config, severityOf(monitor.spec)).remindAfterMs)
        outgoing.setTimer("remind", subject, at + FLAPPING.remindAfterMs);
    }
    announceAt(transaction, one, routing.peopleOf(config, monitor.spec));
    setFollowUps(transaction, subject, [one]);
  }
}

async function announceDownstream(
  transaction: Transaction,
  upstreamOf: ReadonlyMap<IncidentWithMonitor, IncidentWithMonitor>,
  opened: ReadonlySet<IncidentWithMonitor>,
): Promise<void> {
  const { config, outgoing } = transaction;
  const late = [...upstreamOf].filter(([, upstream]) => !opened.has(upstream)).map(([one]) => one);
  const note = (cases: readonly IncidentWithMonitor[]) =>
    notes.failingDownstream(cases, routing.mentionsOfAll(config, cases));
  await tellEach(transaction, late, { note });
  for (const [one, upstream] of upstreamOf) {
    outgoing.update(subjectOf(upstream));
    // People who do not hear of the upstream incident still have to hear of this one.
    const covered = routing.peopleOf(config, upstream.monitor.spec);
    const others = routing.peopleOf(config, one.monitor.spec).filter((destination) => !covered.includes(destination));
    announceAt(transaction, one, others);
    if (others.length) setFollowUps(transaction, subjectOf(one), [one]);
  }
}

async function announceFrom(
  transaction: Transaction,
  source: string,
  opened: IncidentWithMonitor[],
  known?: Lineage,
): Promise<void> {
  const loud = await holdBack(transaction, opened);
  const lineage = known ?? (await lineageOf(transaction, source));
  const upstreamOf = lineage
    ? await joinUpstream(transaction, loud, lineage)
    : new Map<IncidentWithMonitor, IncidentWithMonitor>();
  const roots = loud.filter((one) => !upstreamOf.has(one));
  const storm = roots.length ? await joinStorm(transaction, source, roots) : undefined;
  for (const [one, upstream] of upstreamOf) {
    if (!storm || upstream.incident.summaryId !== storm.id) continue;
    // Its upstream incident has no message to speak through.
    Object.assign(one.incident, { upstreamId: null, summaryId: storm.id });
    upstreamOf.delete(one);
    roots.push(one);
  }
  await saveCases(transaction.db, opened);
  await (storm ? announceJoiners(transaction, storm, roots) : announceAlone(transaction, roots));
  await announceDownstream(transaction, upstreamOf, new Set(opened));
}

/** Stores and announces incidents that are new, or were silent until now. `lineage` saves reading the manifest. */
export async function announceNew(
  transaction: Transaction,
  cases: readonly IncidentWithMonitor[],
  lineage?: Lineage,
): Promise<void> {
  for (const [source, own] of groupBy(cases, ({ monitor }) => monitor.spec.source))
    await announceFrom(transaction, source, own, lineage);
}
