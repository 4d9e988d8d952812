import type { Card, Inline } from "../blocks/card.ts";
import { deedNote } from "../cards/thread-notes.ts";
import { UserError } from "../errors.ts";
import { isUnresolved, type IncidentWithMonitor, type Incident, type Resolution } from "../incidents/incident.ts";
import { resolve } from "../incidents/transitions.ts";
import { announceIncidents, updateCopies } from "../outbox/announce-incidents.ts";
import { tell } from "../outbox/announce-news.ts";
import { casesOf, saveCases, shownAt, subjectOf } from "../outbox/cases.ts";
import { incidentEvent } from "../outbox/events.ts";
import type { Subject } from "../outbox/job.ts";
import { transact, type Transaction } from "../outbox/outgoing.ts";
import { renderSubject } from "../outbox/render.ts";
import { typed } from "../monitors/fields.ts";
import { messageByRef } from "../store/outbox.ts";
import type { Db } from "../store/store.ts";
import { record, type Action, type Caller, type Dialog, type Permission } from "./call.ts";
import type { Actor } from "../channels/interaction.ts";

/* How people change incidents. Each deed runs inside one transaction, so two clicks at once give one result. */

/** The destination of the bot's message in whose thread a person is acting, if that is about this subject. */
async function copyInView(db: Db, subject: Subject, caller?: Caller): Promise<string | undefined> {
  const ref = caller?.thread.threadRef;
  const message = ref === undefined ? undefined : await messageByRef(db, ref);
  return message?.subject === subject ? message.destination : undefined;
}

/** The incidents that a message stands for. "All" in one channel never reaches those that only another one shows. */
export async function casesInView(db: Db, subject: Subject, caller?: Caller): Promise<IncidentWithMonitor[]> {
  const cases = await casesOf(db, subject);
  return caller ? shownAt(caller.app.config, await copyInView(db, subject, caller), cases) : cases;
}

/** A click on an old message changes nothing. */
export async function unresolvedCases(
  db: Db,
  subject: Subject,
  caller?: Caller,
): Promise<[IncidentWithMonitor, ...IncidentWithMonitor[]]> {
  const [first, ...rest] = (await casesInView(db, subject, caller)).filter(isUnresolved);
  if (!first) throw new UserError("That has been resolved already.");
  return [first, ...rest];
}

/** Something done to a message's incidents, with what a form or the rest of a mention gave. */
export type Deed = (transaction: Transaction, caller: Caller, subject: Subject, argument: string) => Promise<void>;

export function actionOf(deed: Deed, needs: Permission = "member"): Action {
  return {
    needs,
    async run(call, target) {
      const { app, interaction } = call;
      const [subject, argument = ""] = target.split(/ (.*)/s) as [Subject, string?];
      await transact(app, {}, (transaction) => deed(transaction, call, subject, argument));
      // A card that was opened from a list is no copy that the outbox keeps in step.
      if (await copyInView(app.store.db, subject, call)) return;
      const card = await renderSubject(app, subject, { withChart: true });
      if (card) await interaction.retell(card);
    },
  };
}

export type IncidentDialog = Dialog<{ subject: Subject }>;

export function opening(dialog: string, needs: Permission = "member"): Action {
  return {
    needs,
    async open(call, target) {
      const subject = target.split(" ")[0] as Subject;
      await unresolvedCases(call.app.store.db, subject, call);
      return { dialog, state: { subject } };
    },
  };
}

/** For a dialog whose one field is the deed's argument. */
export function submitting(deed: Deed, fieldId: string): IncidentDialog["submit"] {
  return (caller, { values, state }, _, finish) =>
    transact(caller.app, {}, async (transaction) => {
      await finish(transaction.db);
      await deed(transaction, caller, state.subject, typed(values, fieldId) ?? "");
    });
}

/** In a thread that other incidents share, a deed says which it was done to. */
export function deedTelling(
  actor: Actor,
  subject: Subject,
  deed: readonly Inline[],
): { note(cases: readonly IncidentWithMonitor[]): Card } {
  return {
    note([first]) {
      const isShared = subject.startsWith("incident:") && (first?.incident.summaryId ?? first?.incident.upstreamId);
      return deedNote(actor, first && isShared ? [...deed, ` (${first.monitor.spec.name})`] : deed);
    },
  };
}

const aboutAll = (cases: readonly IncidentWithMonitor[]): { monitorId: string; incidentId: string }[] =>
  cases.map(({ monitor, incident }) => ({ monitorId: monitor.id, incidentId: incident.id }));

export interface Amendment {
  subject: Subject;
  cases: readonly IncidentWithMonitor[];
  change: Partial<Incident>;
  /** Follows the person's name in the thread and the history. */
  deed: readonly Inline[];
}

/** Changes incidents that stay unresolved, in every copy. */
export async function amend(
  transaction: Transaction,
  actor: Actor,
  { subject, cases, change, deed }: Amendment,
): Promise<void> {
  const { db, outgoing, at } = transaction;
  const amended = cases.map(({ monitor, incident }) => ({ monitor, incident: { ...incident, ...change } }));
  const acknowledged = change.state === "acknowledged";
  await saveCases(db, amended);
  for (const one of amended) {
    const { monitor, incident } = one;
    outgoing.update(`monitor:${monitor.id}`);
    if (!acknowledged) continue;
    const event = incidentEvent("incident.acknowledged", monitor, incident, at, actor.name);
    outgoing.update(subjectOf(one), { event, monitorId: monitor.id });
  }
  await tell(transaction, subject, amended, deedTelling(actor, subject, deed));
  await updateCopies(transaction, amended, { acknowledged });
  await record(transaction, actor, deed, aboutAll(cases));
}

export async function resolveByHand(
  transaction: Transaction,
  actor: Actor,
  cases: readonly IncidentWithMonitor[],
  { resolution, deed, note = null }: { resolution: Resolution; deed: string; note?: string | null },
): Promise<void> {
  const changes = cases.map(({ monitor, incident }) => {
    // Its buckets stay on record as never repaired, until a backfill repairs them.
    const anomalies = incident.anomalies.map((anomaly) =>
      resolution === "by_hand" && anomaly.state === "standing" && anomaly.until
        ? { ...anomaly, state: "passed" as const }
        : anomaly,
    );
    return {
      monitor,
      incident: resolve({ ...incident, anomalies, note }, transaction.at, resolution, actor.name),
      event: "resolved" as const,
    };
  });
  for (const { monitor } of cases) transaction.outgoing.update(`monitor:${monitor.id}`);
  await announceIncidents(transaction, changes);
  await record(transaction, actor, note ? `${deed}: ${note}` : deed, aboutAll(cases));
}
