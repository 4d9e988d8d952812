import { isSummary, leadFirst, type MessageView, type ShownIncident } from "../cards/message.ts";
import { decodeTarget, type Target } from "../cards/targets.ts";
import { UserError } from "../errors.ts";
import { isUnresolved } from "../incidents/incident.ts";
import { byId } from "../lists.ts";
import type { Monitor } from "../monitors/monitor.ts";
import type { Spec } from "../monitors/spec.ts";
import { viewsOf } from "../outbox/views.ts";
import { incidentsById } from "../store/incidents.ts";
import { messageByRef, messagesById } from "../store/messages.ts";
import type { Db } from "../store/store.ts";
import { liveMonitor, taking, type Action, type Caller } from "./call.ts";

/* What a button or a mention in a thread acts on. A message reaches only what it shows, never another channel's. */

/** `words` is what followed the first word of a mention. */
export type TargetAction = Action<Target & { words?: string }>;

export async function threadTarget({ app, thread }: Caller): Promise<Target> {
  const message = await messageByRef(app.store.db, thread.threadRef);
  if (!message) throw new UserError('That message is no longer on record. "incidents" lists what is open.');
  return { kind: "message", id: message.id };
}

/** A bare id is a monitor's. Summaries posted by version 0.1 name themselves in a way that only their thread can resolve. */
export async function readTarget(caller: Caller, text: string): Promise<Target> {
  return decodeTarget(text) ?? (text.startsWith("summary:") ? threadTarget(caller) : { kind: "monitor", id: text });
}

export const onButton = (action: TargetAction): Action => taking(action, readTarget);

export async function viewOf(db: Db, { kind, id }: Target): Promise<MessageView | undefined> {
  return kind === "message" ? (await viewsOf(db, await messagesById(db, [id])))[0] : undefined;
}

export async function incidentsAt(db: Db, target: Target): Promise<ShownIncident[]> {
  return (await viewOf(db, target))?.incidents ?? incidentsById(db, [target.id]);
}

function requireUnresolved(incidents: readonly ShownIncident[]): [ShownIncident, ...ShownIncident[]] {
  const [first, ...rest] = incidents.filter(isUnresolved);
  if (!first) throw new UserError("That has been resolved already.");
  return [first, ...rest];
}

/** A click on an old message changes nothing. */
export async function unresolvedAt(db: Db, target: Target): Promise<[ShownIncident, ...ShownIncident[]]> {
  return requireUnresolved(await incidentsAt(db, target));
}

/** For what can be done to one incident only: the first on the card whose monitor allows it. */
export async function oneIncidentAt(
  db: Db,
  target: Target,
  { allows, refusal, evenResolved }: { allows: (spec: Spec) => unknown; refusal: string; evenResolved?: boolean },
): Promise<ShownIncident> {
  const view = await viewOf(db, target);
  if (view && isSummary(view)) throw new UserError("That is for one incident at a time. Press Open on one first.");
  const all = view?.incidents ?? (await incidentsAt(db, target));
  const one = leadFirst(evenResolved ? all : requireUnresolved(all)).find(({ monitor }) => allows(monitor.spec));
  if (!one) throw new UserError(refusal);
  return one;
}

/** Those that are failing, or if none is, all that it is about. */
export async function monitorsAt(db: Db, target: Target): Promise<[Monitor, ...Monitor[]]> {
  if (target.kind === "monitor") return [await liveMonitor(db, target.id)];
  const view = await viewOf(db, target);
  const incidents = view?.incidents ?? (await incidentsAt(db, target));
  const shown = [
    ...incidents.map((one) => ({ monitor: one.monitor, isFailing: isUnresolved(one) })),
    ...(view?.failures ?? []).map(({ monitor, failure }) => ({ monitor, isFailing: failure.endedAt === null })),
  ];
  const chosen = shown.some(({ isFailing }) => isFailing) ? shown.filter(({ isFailing }) => isFailing) : shown;
  const [first, ...rest] = byId(
    chosen.flatMap(({ monitor }) => (monitor?.archivedAt === null ? monitor : [])),
  ).values();
  if (!first) throw new UserError("That monitor has been deleted.");
  return [first, ...rest];
}
