import { routeOf } from "../alerts/routing.ts";
import { undeliverableNote } from "../cards/thread-notes.ts";
import type { SendError } from "../channels/channel.ts";
import { routingOf } from "../config/config.ts";
import type { WriteServices } from "../services.ts";
import { readCounter, setCounter } from "../store/coordination.ts";
import { monitorById } from "../store/monitors.ts";
import { changeDelivery, LONGEST_BACKOFF_MS, type Delivery } from "../store/outbox.ts";
import { DAY, SECOND } from "../time/duration.ts";
import { pauseFor } from "./pacing.ts";
import { transact, type Transaction } from "./transaction.ts";

const RETRY = { firstMs: SECOND, giveUpAfterMs: DAY, leastAttempts: 10 };

/** Counters that hold when a person was last told of a destination. */
export const TOLD_PREFIX = "told ";

/** The wait after a number of failed attempts. Its jitter keeps retries from arriving together. */
function backoffMs(attempts: number): number {
  return Math.min(RETRY.firstMs * 2 ** (attempts - 1), LONGEST_BACKOFF_MS) * (0.5 + Math.random() / 2);
}

/** Tells the monitor's owners directly, at most once a day for a destination. */
async function tellOwners(
  { db, config, outgoing, at }: Transaction,
  delivery: Delivery,
  reason: string,
): Promise<void> {
  const monitor = delivery.monitorId ? await monitorById(db, delivery.monitorId) : undefined;
  if (!monitor) return;
  // Groups and tags take no direct messages.
  const own = [monitor.createdBy ?? [], routeOf(routingOf(config), monitor.spec).mentions]
    .flat()
    .filter((id) => !/^slack:S|^teams:tag:/.test(id));
  for (const person of new Set(own.length ? own : (config.access?.editors ?? []).slice(0, 3))) {
    const key = `${TOLD_PREFIX}${person} ${delivery.destination}`;
    if (at - ((await readCounter(db, key)) ?? -Infinity) < DAY) continue;
    await setCounter(db, key, at);
    outgoing.post({ destination: person }, undeliverableNote(monitor, delivery.destination, reason));
  }
}

/** Decides what follows a failed attempt: waiting as told, backing off, or giving up where people can see it. */
export async function recordFailure(
  app: WriteServices,
  delivery: Delivery,
  { failure, message: error }: SendError,
): Promise<void> {
  const { id, destination, createdAt } = delivery;
  app.log.warn(
    { delivery: id, destination, monitor: delivery.monitorId, failure: failure.kind, error },
    "could not deliver",
  );
  // Only an unclear failure keeps the mark that was written before the attempt.
  const mark = failure.kind === "unclear" ? {} : { unclearSince: delivery.unclearSince };
  await transact(app, {}, async (transaction) => {
    const { db, at } = transaction;
    if (failure.kind === "throttled") {
      await pauseFor(db, destination, at, failure.retryAfterMs);
      return changeDelivery(db, id, { ...mark, error });
    }
    const attempts = delivery.attempts + 1;
    const spent = at - createdAt > RETRY.giveUpAfterMs && attempts >= RETRY.leastAttempts;
    if (failure.kind === "permanent" || failure.kind === "message_gone" || spent) {
      await changeDelivery(db, id, { ...mark, error, attempts, state: "failed" });
      return tellOwners(transaction, delivery, error);
    }
    await changeDelivery(db, id, { ...mark, error, attempts, dueAt: at + backoffMs(attempts) });
  });
}
