// Bots without their HTTP side and their timer, which share a world's store and can be made to die at any step.
import { EventEmitter } from "node:events";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { Watchdog } from "../../src/operations/watchdog.ts";
import { Sender } from "../../src/outbox/sender.ts";
import { LeaseKeeper } from "../../src/store/lease-keeper.ts";
import { Scheduler } from "../../src/scheduler/scheduler.ts";
import { openWorkQueue } from "../../src/scheduler/work-queue.ts";

/** A store whose every call is two steps, one before it and one after. At the fatal step, and from then on, it throws. */
function mortal(store, life) {
  const step = () => {
    life.dead ||= --life.stepsLeft === 0;
    if (life.dead) throw new Error("This worker has died.");
  };
  const guarded =
    (call) =>
    async (...args) => {
      step();
      const result = await call(...args);
      step();
      return result;
    };
  const wrap = (target) =>
    new Proxy(target, {
      get: (_, name) =>
        typeof target[name] === "function" ? guarded(target[name].bind(target)) : target[name] && wrap(target[name]),
    });
  return { ...store, db: wrap(store.db), write: guarded((work) => store.write((db) => work(wrap(db)))) };
}

export async function createWorker(world, { chores = true } = {}) {
  const base = await world.open();
  const queue = await openWorkQueue(base);
  const log = pino({ level: "silent" });
  const worker = {
    life: { stepsLeft: Infinity, dead: false },
    app: undefined as any,
    parts: [] as any[],
    /** Starts afresh, with nothing in memory. */
    restart() {
      worker.life = { stepsLeft: Infinity, dead: false };
      const store = mortal(base.store, worker.life);
      const leases = new LeaseKeeper(store, log, base.now);
      const app = (worker.app = { ...base, store, log, leases, events: new EventEmitter() });
      const scheduler = new Scheduler(app, queue);
      worker.parts = [...(chores ? [new Watchdog(app, scheduler)] : []), scheduler, new Sender(app, "bot")];
    },
    /** Does what is due, and sends what comes of it. */
    async work() {
      for (const part of worker.parts) {
        if (part instanceof Sender) part.wake();
        else part.tick();
        await part.idle();
      }
    },
  };
  worker.restart();
  onTestFinished(() => queue.close());
  return worker;
}

/** The ids that Slack's messages carry. One that comes twice was posted twice. */
export function postedIds({ standIn }) {
  return standIn.workspace.messages.flatMap(({ metadata }) => metadata?.event_payload.delivery_id ?? []);
}
