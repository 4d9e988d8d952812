import type { Card } from "../blocks/card.ts";
import type { EventType } from "../channels/channel.ts";
import { isDigest, worstSeverity, type IncidentWithMonitor } from "../incidents/incident.ts";
import { groupBy } from "../lists.ts";
import { messagesAbout } from "../store/outbox.ts";
import { briefsInSummary } from "../store/overview.ts";
import { shownAt, subjectOf } from "./cases.ts";
import { incidentEvent, sourceEvent } from "./events.ts";
import { splitSubject, type Subject } from "./job.ts";
import type { Transaction } from "./outgoing.ts";
import { peopleOf } from "./routing.ts";

/* News of incidents that people already know of, told through whichever message speaks for each. */

export interface Telling {
  /** The reply for those of the incidents that one message stands for. */
  note: (cases: readonly IncidentWithMonitor[]) => Card;
  broadcast?: boolean;
  /** What webhooks, mail and PagerDuty get, if anything. */
  event?: EventType;
}

function tellShared(
  { outgoing, at }: Transaction,
  subject: Subject,
  destination: string,
  cases: readonly IncidentWithMonitor[],
  { note, broadcast, event }: Telling,
): void {
  const [first] = cases;
  if (!first) return;
  const reply = note(cases);
  const loud = !isDigest(splitSubject(subject).id);
  outgoing.update(subject, {
    to: [destination],
    reply,
    broadcast: broadcast && loud,
    event: event && loud ? sourceEvent(event, first.monitor.spec.source, worstSeverity(cases), at, reply) : undefined,
    monitorId: first.monitor.id,
  });
}

function speakerOf({ incident: { upstreamId, summaryId } }: IncidentWithMonitor): Subject | undefined {
  return upstreamId ? `incident:${upstreamId}` : summaryId ? `summary:${summaryId}` : undefined;
}

/** Tells each incident's own threads, and where it has none the thread of its summary or upstream incident, once. */
export async function tellEach(
  transaction: Transaction,
  cases: readonly IncidentWithMonitor[],
  telling: Telling,
): Promise<void> {
  const { db, config, outgoing, at } = transaction;
  const { note, broadcast, event } = telling;
  const own = groupBy(await messagesAbout(db, cases.map(subjectOf)), ({ subject }) => subject);
  const unheard = cases.flatMap((one) => {
    const { monitor, incident } = one;
    outgoing.update(subjectOf(one), {
      reply: note([one]),
      broadcast,
      event: event && incidentEvent(event, monitor, incident, at),
      monitorId: monitor.id,
    });
    const speaker = speakerOf(one);
    const reached = own.get(subjectOf(one))?.map(({ destination }) => destination) ?? [];
    return peopleOf(config, monitor.spec).flatMap((destination) =>
      speaker && !reached.includes(destination) ? { speaker, destination, one } : [],
    );
  });
  for (const same of groupBy(unheard, ({ speaker, destination }) => `${speaker} ${destination}`).values()) {
    const members = same.map(({ one }) => one);
    if (same[0]) tellShared(transaction, same[0].speaker, same[0].destination, members, telling);
  }
}

/** Tells of an incident, or of a summary's incidents. Each copy of a summary hears only of those that it shows. */
export async function tell(
  transaction: Transaction,
  subject: Subject,
  cases: readonly IncidentWithMonitor[],
  telling: Telling,
): Promise<void> {
  const { db, config } = transaction;
  const { kind, id } = splitSubject(subject);
  if (kind !== "summary") return tellEach(transaction, cases, telling);
  const members = await briefsInSummary(db, id);
  for (const { destination } of await messagesAbout(db, [subject])) {
    const shown = new Set(shownAt(config, destination, members).map(subjectOf));
    const here = cases.filter((one) => shown.has(subjectOf(one)));
    tellShared(transaction, subject, destination, here, telling);
  }
}
