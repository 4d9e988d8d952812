import { setTimeout as sleep } from "node:timers/promises";
import { notSetUp } from "../channels/registry.ts";
import type { Uses, WriteServices } from "../services.ts";
import { takeOver, undelivered, waitingDestinations, type Delivery } from "../store/outbox.ts";
import { runningBots } from "../store/vitals.ts";
import { within } from "../tasks.ts";
import { SECOND } from "../time/duration.ts";
import { Sender } from "./sender.ts";

const WAIT_MS = 30 * SECOND;
const POLL_MS = 100;

/**
 * Sends what is queued until one command's own deliveries have arrived, by its hand or a running bot's. Gives what has
 * not, in words. Whatever is left stays queued.
 */
export async function deliverOwn(app: WriteServices & Uses<"leases">, origin: string): Promise<string[]> {
  const { db } = app.store;
  const sender = new Sender(app, "command");
  app.events.on("queued", () => sender.wake());
  const canSend = async ({ destination }: Pick<Delivery, "destination">): Promise<boolean> =>
    (await sender.channels.get(app.config, destination)) !== undefined;
  const mayArrive = async (waiting: readonly Delivery[]): Promise<boolean> =>
    waiting.length > 0 &&
    ((await Promise.all(waiting.map(canSend))).includes(true) || (await runningBots(db, app.now())) > 0);

  // With no bot, nobody else would come back for what earlier commands left queued.
  for (const destination of (await runningBots(db, app.now())) ? [] : await waitingDestinations(db)) {
    if (await canSend({ destination })) await takeOver(db, destination, origin, app.now());
  }

  const deadline = app.now() + WAIT_MS;
  const timeUp = sleep(WAIT_MS, undefined, { ref: false });
  let left;
  for (; ; await sleep(POLL_MS)) {
    sender.wake();
    await Promise.race([sender.idle(), timeUp]);
    left = await undelivered(db, origin);
    if (app.now() >= deadline || !(await mayArrive(left.waiting))) break;
  }
  await within(SECOND, sender.stop());

  const stillQueued = left.waiting.map(async (delivery) => {
    const why = (await canSend(delivery)) ? "It did not arrive within 30 seconds." : notSetUp(delivery.destination);
    return `Still queued for ${delivery.destination}. ${delivery.error ?? why}`;
  });
  const failed = left.failed.map(({ destination, error }) => `Could not deliver to ${destination}. ${error}`);
  return [...new Set([...(await Promise.all(stillQueued)), ...failed])];
}
