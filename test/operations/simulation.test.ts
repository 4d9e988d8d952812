import { describe, expect, test } from "vitest";
import { storeChanges } from "../../src/definitions/change.ts";
import { edited } from "../../src/monitors/changes.ts";
import { reconcile } from "../../src/definitions/reconcile.ts";
import { transact } from "../../src/outbox/transaction.ts";
import { liveMonitors } from "../../src/store/monitors.ts";
import { outboxBacklog } from "../../src/store/outbox.ts";
import { pointsSince, seriesKeys } from "../../src/store/series.ts";
import { earliestSlot } from "../../src/store/vitals.ts";
import { covers } from "../../src/time/ranges.ts";
import { gapsOf } from "../../src/time/windows.ts";
import { createSlackDriver } from "../support/slack-driver.ts";
import { createWorld, ENGINES, every, ms } from "../support/world.ts";
import { seeded } from "./processes.ts";
import { createWorker, postedIds } from "./workers.ts";

// The long form: SIMULATION_SEEDS=5 npx vitest run test/operations/simulation
const LONG_SEEDS = Number(process.env.SIMULATION_SEEDS ?? 0);
const SEEDS = Array.from({ length: LONG_SEEDS || 1 }, (_, index) => index + 1);
const SCHEDULE_HOURS = LONG_SEEDS ? 2 : 12;
const START = Date.parse("2027-01-04T00:00:00Z");
const END = START + ms("30d");
const SLACK_FAULTS = [{ kind: "throttle", retryAfterSeconds: 20 }, { kind: "server_error" }, { kind: "lose_reply" }];

const volume = { type: "volume", time_column: "created_at", bucket: "1h", threshold: { min: 1 } };

/** Works until nothing is due or queued. The clock moves on, so that leases run out and retries fall due. */
async function settle(world, workers) {
  const { db } = world.app.store;
  for (let round = 0; round < 100; round++) {
    for (const worker of workers) if (worker.life.dead) worker.restart();
    await Promise.all(workers.map((worker) => worker.work()));
    if (((await earliestSlot(db)) ?? Infinity) > world.now() && !(await outboxBacklog(db)).pending) return;
    world.setTime(world.now() + ms("21s"));
  }
  throw new Error("Work was left undone");
}

async function expectNothingLostOrDoubled({ app, hook, chat }, earlierRuns: any[] = []) {
  const { db } = app.store;
  const all = [...earlierRuns, ...(await db.run.findMany())];
  const runs = [...new Map(all.map((run) => [`${run.monitorId} ${run.version}`, run])).values()];
  const slots = runs.map(({ monitorId, slotAt }) => `${monitorId} ${slotAt}`);
  expect(new Set(slots).size, "each slot is recorded once").toBe(slots.length);

  const incidents = await db.incident.findMany();
  const events = [
    ...new Map(
      hook.requests
        .filter(({ status }) => status < 300)
        .map(({ headers, body }) => [headers["webhook-id"], JSON.parse(body)]),
    ).values(),
  ] as any[];
  for (const { id, monitorId, state, resolvedAt } of incidents) {
    const told = events.filter(({ data }) => data.incident?.id === id).map(({ type }) => type);
    expect(
      told.filter((type) => type === "incident.opened"),
      "each incident opens once",
    ).toHaveLength(1);
    expect(told[0]).toBe("incident.opened");
    expect(told.at(-1) === "incident.resolved", "its last event tells its state").toBe(state === "resolved");
    if (resolvedAt === null) continue;
    const resolving = runs.filter((run) => run.monitorId === monitorId && run.at === resolvedAt);
    expect(
      resolving.map(({ status }) => status),
      "no error resolves it",
    ).toContainEqual(expect.not.stringMatching("error"));
  }
  const messages = await db.message.findMany({ where: { destination: chat.channel, ref: { not: null } } });
  const shown = await db.messageAlert.findMany({ where: { messageId: { in: messages.map(({ id }) => id) } } });
  expect(
    shown.map(({ alertId }) => alertId),
    "each incident is announced in Slack",
  ).toEqual(expect.arrayContaining(incidents.map(({ id }) => id)));
  const posted = postedIds(chat);
  expect(new Set(posted).size, "nothing is posted twice").toBe(posted.length);
  expect((await outboxBacklog(db)).failed).toBe(0);
  expect(chat.violations()).toEqual([]);
  return { runs, incidents };
}

/** Holds what is stored against what was in the warehouse. */
async function expectEveryBucketAccountedFor(db, monitor, holes, until) {
  const { measure, coverage } = monitor.state.progress;
  const [key = ""] = await seriesKeys(db, monitor.id, measure);
  const points = await pointsSince(db, { monitorId: monitor.id, measure, key }, 0);
  const statuses = new Map(points.map(({ at, status }) => [at, status]));
  const anomalies = await db.anomaly.findMany({ where: { incident: { monitorId: monitor.id } } });
  const gaps = gapsOf(coverage);
  expect(gaps.length > 0).toBe(monitor.spec.continuous_scan === false);
  for (const at of every("1h", START, until).filter((at) => !covers(gaps, at))) {
    expect(statuses.get(at), `${monitor.spec.name} at ${new Date(at).toISOString()}`).toBe(
      holes.has(at) ? "anomaly" : "ok",
    );
    expect(anomalies.filter((anomaly) => anomaly.at === at)).toHaveLength(Number(holes.has(at)));
  }
}

describe.each(ENGINES)("on %s", (store) => {
  test.each(SEEDS)(
    "30 days of crashes, clock jumps, edits and failing services, seed %i",
    { timeout: 900_000 },
    async (seed) => {
      const random = seeded(2 * seed + ENGINES.indexOf(store));
      const pick = (items) => items[Math.floor(random() * items.length)];
      const chat = await createSlackDriver();
      const monitors = [
        { ...volume, name: "continuous", table: "orders" },
        { ...volume, name: "newest-only", table: "refunds", continuous_scan: false },
        { name: "stale", type: "freshness", table: "archive", time_column: "created_at", max_staleness: "1h" },
      ];
      const config = { monitors, defaults: { schedule: `0 */${SCHEDULE_HOURS} * * *` } };
      const world = await createWorld({ at: new Date(START).toISOString(), store, chat, config });
      const { warehouse, hook } = world;
      const hours = every("1h", START - ms("1d"), END + ms("3d"));
      const holes = new Set(hours.filter((at) => at >= START && random() < 0.03));
      for (const table of ["refunds", "archive"]) await warehouse.createTable(table);
      for (const table of ["orders", "refunds"])
        await warehouse.insert(
          hours.filter((at) => !holes.has(at)),
          table,
        );
      await warehouse.insert([START - ms("1d")], "archive");
      const app = await world.open();
      await reconcile(app, { archive: false });
      const workers = [await createWorker(world), await createWorker(world)];
      await settle(world, workers);

      const seen = { crashes: 0, edits: 0, outages: 0, jumps: 0, slackFaults: 0 };
      let editing: Promise<unknown> | undefined;
      const edit = () =>
        (editing ??= transact(app, {}, async (transaction) => {
          const monitor = pick(
            (await liveMonitors(transaction.db)).sort((a, b) => a.spec.name.localeCompare(b.spec.name)),
          );
          const spec = { ...monitor.spec, description: `Edit ${++seen.edits}` };
          await storeChanges(transaction, [edited(monitor, spec, transaction.at)], "test");
        }));
      hook.respond = () => (random() < 0.2 ? pick([429, 500]) : 200);

      let earlierRuns;
      const stepMs = SCHEDULE_HOURS * ms("1h");
      for (let slotAt = START + stepMs; slotAt <= END; slotAt += stepMs) {
        if (random() < 0.05 && ++seen.jumps) slotAt += pick([1, 2]) * stepMs;
        // Retention will have taken the first of them by the end.
        if (slotAt > START + ms("15d")) earlierRuns ??= await app.store.db.run.findMany();
        world.setTime(slotAt);
        const away = random() < 0.1 && ++seen.outages && pick(monitors).table;
        if (away) await warehouse.sql(`ALTER TABLE ${away} RENAME TO away`);
        if (random() < 0.4 && ++seen.slackFaults)
          chat.standIn.faults.add(
            pick(["chat.postMessage", "chat.postMessage", "chat.update", "conversations.history"]),
            pick(SLACK_FAULTS),
          );
        editing = undefined;
        const edits = random() < 0.2;
        for (const { life, app } of workers) {
          if (random() < 0.6) life.stepsLeft = 1 + Math.floor(random() * 200);
          app.events.removeAllListeners("spent");
          // Between measuring and committing.
          if (edits) app.events.once("spent", edit);
        }
        await Promise.all(workers.map((worker) => worker.work()));
        seen.crashes += workers.filter(({ life }) => life.dead).length;
        await Promise.resolve(editing);
        if (random() < 0.1 && ++seen.jumps) {
          world.setTime(slotAt - ms("8m"));
          await settle(world, workers);
          world.setTime(Math.max(world.now(), slotAt + ms("1m")));
        }
        await settle(world, workers);
        if (away) await warehouse.sql(`ALTER TABLE away RENAME TO ${away}`);
      }
      world.setTime(END + ms("2d"));
      await settle(world, workers);

      const { runs, incidents } = await expectNothingLostOrDoubled(world, earlierRuns);
      for (const monitor of await liveMonitors(app.store.db)) {
        const own = incidents.filter(({ monitorId }) => monitorId === monitor.id);
        if (monitor.spec.name === "stale") expect(own).toMatchObject([{ state: "open" }]);
        else await expectEveryBucketAccountedFor(app.store.db, monitor, holes, END + ms("2d"));
      }
      const counts = {
        ...seen,
        errors: runs.filter(({ status }) => status === "error").length,
        incidents: incidents.length,
      };
      expect(
        Object.entries(counts).filter(([, count]) => !count),
        "every kind of trouble occurred",
      ).toEqual([]);
      if (LONG_SEEDS) console.log(JSON.stringify({ store, seed, runs: runs.length, ...counts }));
    },
  );

  test.runIf(LONG_SEEDS || store === "sqlite")(
    "a crash at each step, from a due monitor to its delivered alert",
    { timeout: 900_000 },
    async () => {
      const chat = await createSlackDriver();
      const monitor = {
        name: "faults",
        type: "sql",
        query: "SELECT count(*) FROM orders",
        threshold: { max: 0 },
        schedule: "@daily",
      };
      const world = await createWorld({
        at: new Date(START).toISOString(),
        store,
        chat,
        config: { monitors: [monitor] },
      });
      await reconcile(await world.open(), { archive: false });
      const worker = await createWorker(world, { chores: false });
      // The quick form takes every fifth step. Steps come in pairs, so it still dies both before and after calls.
      const stride = LONG_SEEDS ? 1 : 5;
      let days = 0;
      let opened = 0;
      for (let step = 1, died = true; died; step += stride, opened++) {
        await world.warehouse.insert([START]);
        world.setTime(START + ++days * ms("1d"));
        worker.life.stepsLeft = step;
        await worker.work();
        died = worker.life.dead;
        worker.life.stepsLeft = Infinity;
        await settle(world, [worker]);
        await world.warehouse.sql("DELETE FROM orders");
        world.setTime(START + ++days * ms("1d"));
        await settle(world, [worker]);
      }
      const { runs, incidents } = await expectNothingLostOrDoubled(world);
      expect(opened * stride).toBeGreaterThan(80);
      expect([runs.length, incidents.length, chat.messages().length]).toEqual([days, opened, opened]);
      if (LONG_SEEDS) console.log(JSON.stringify({ store, steps: opened }));
    },
  );
});
