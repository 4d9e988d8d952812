// Mistreats a real bot, and then checks that nothing it acknowledged was lost and nothing was doubled.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { outboxBacklog } from "../../src/store/outbox.ts";
import { queryPostgres } from "../support/servers.ts";
import { createSite } from "./drill-site.ts";
import { eventually, seeded } from "./processes.ts";

/** Asks for a run, and notes what the bot promised: a stored result, or a run to come. */
async function ask(site, promises, name, wait) {
  const askedAt = Date.now();
  const answer = await site.ask(name, wait);
  if (answer) promises.push({ name, askedAt, result: answer.results?.[0] });
  return answer?.results?.[0];
}

/** Each bot finds a new failing monitor that is due, is asked to rerun two older ones, and is killed at work. */
async function killRepeatedly(site, promises, kills, random) {
  let startUpMs = 0;
  let midDelivery = 0;
  for (let round = 0; round < kills; round++) {
    const older = site.names.slice(-3, -1);
    if (round % 2 && older[0]) await site.mend(older[0]);
    await site.break(await site.addMonitor());
    const startedAt = performance.now();
    const bot = site.start();
    let asking: Promise<unknown>[] = [];
    if (random() < 0.15 && round) await sleep(random() * startUpMs);
    else {
      await bot.url;
      startUpMs = performance.now() - startedAt;
      asking = older.map((name, index) => ask(site, promises, name, index === 0));
      // Most kills come after a first commit, when there is something to deliver.
      if (random() < 0.7) await eventually("a run", () => bot.lines.some((line) => line.includes("ran a monitor")));
      await sleep(random() * 0.5 * startUpMs);
    }
    await bot.end("SIGKILL");
    await Promise.all(asking);
    if ((await outboxBacklog(site.store.db)).pending) midDelivery++;
    // As if the dead bot's leases had run out: otherwise the next would wait, and be killed doing nothing.
    await site.store.write((db) => db.lease.deleteMany());
  }
  return midDelivery;
}

async function settled({ store: { db } }) {
  const due = await db.monitorState.count({ where: { nextRunAt: { lte: Date.now() } } });
  const requested = await db.requestedRun.count();
  return !due && !requested && !(await outboxBacklog(db)).pending;
}

/** Kills a bot while Slack keeps its post waiting, and gives how long the next takes to get it out. */
async function timeTakeOver(site, promises, name) {
  const posts = () => site.slack.calls.filter(({ method }) => method === "chat.postMessage").at(-1);
  const before = posts();
  site.slack.faults.add("chat.postMessage", { kind: "hold", until: new Promise(() => undefined) });
  await site.break(name);
  await ask(site, promises, name, true);
  await eventually("the post is on its way", () => posts() !== before);
  await site.bot.end("SIGKILL");
  const killedAt = performance.now();
  site.start();
  await eventually("the alert arrives", () => alertsFor(site, name).length);
  return Math.round((performance.now() - killedAt) / 1000);
}

function alertsFor({ slack }, name) {
  return slack.workspace.messages.filter(
    ({ threadTs, blocks }) =>
      !threadTs && JSON.stringify(blocks).includes("Rerun") && new RegExp(`${name}\\b`).test(JSON.stringify(blocks)),
  );
}

async function raise(site, promises, name) {
  await eventually(`${name} fails`, async () => (await ask(site, promises, name, true))?.status === "anomaly");
}

async function restartWarehouse(site, promises, name) {
  await site.break(name);
  await raise(site, promises, name);
  site.warehouse.crash();
  const result = await ask(site, promises, name, true);
  assert.deepEqual([result.status, result.incident.state], ["error", "open"]);
  site.warehouse.start();
  await raise(site, promises, name);
}

/** The store goes away with a run under way. The bot must say so, live on, and recover by itself. */
async function loseStore(site, promises, name, { lose, restore }) {
  await site.break(name);
  const asking = ask(site, promises, name, true);
  await lose();
  await asking;
  await eventually("/healthz fails", async () => {
    await ask(site, promises, name, true);
    return (await site.health()) === 503;
  });
  await restore();
  await eventually("/healthz passes", async () => (await site.health()) === 200);
  await raise(site, promises, name);
}

function fullDisk({ disk, store, storeServer }) {
  const filler = join(disk, "filler");
  return {
    async lose() {
      // SQLite would go on in the room that its log already has.
      if (!storeServer) await store.db.$queryRawUnsafe("PRAGMA wal_checkpoint(TRUNCATE)");
      assert.throws(() => writeFileSync(filler, Buffer.alloc(200 * 2 ** 20)), { code: "ENOSPC" });
      // PostgreSQL has log files in hand, and goes on until they are used up.
      const useUp =
        "DO $$ BEGIN FOR i IN 1..500 LOOP PERFORM pg_logical_emit_message(false, 'x', repeat('x', 500000)); END LOOP; END $$";
      if (storeServer) await assert.rejects(queryPostgres(storeServer.url, useUp));
    },
    restore() {
      rmSync(filler);
      storeServer?.crash();
      storeServer?.start();
    },
  };
}

async function dropSocket(site, promises, name) {
  const { delivery, workspace, seat } = site.slack;
  delivery.socketsToCut = 1;
  delivery.dropSockets();
  await site.break(name);
  await raise(site, promises, name);
  const alert = await eventually("the alert arrives", () => alertsFor(site, name)[0]);
  // The first reply shows that the bot has heard back from Slack, and so knows the thread as its own.
  await eventually("its thread begins", () => workspace.messages.some(({ threadTs }) => threadTs === alert.ts));
  await seat(workspace.users.member).say(alert.channel, "@tablewatch ack", alert.ts);
  await eventually("it is acknowledged", () => JSON.stringify(alert.blocks).includes("Acknowledged"));
}

async function audit(site, promises) {
  const { db } = site.store;
  const ids = new Map((await db.monitor.findMany()).map(({ name, id }) => [name, id]));
  for (const { name, askedAt, result } of promises) {
    const where = { monitorId: ids.get(name), trigger: "pipeline", at: { gte: askedAt }, status: result?.status };
    assert.ok(await db.run.count({ where }), `an acknowledged run of ${name} was lost`);
    if (result?.incident)
      assert.ok(await db.incident.count({ where: { id: result.incident.id } }), "an incident was lost");
  }
  const incidents = await db.incident.findMany();
  for (const name of site.names) {
    const runs = await db.run.findMany({ where: { monitorId: ids.get(name) } });
    const own = incidents.filter(({ monitorId }) => monitorId === ids.get(name));
    const slots = runs.flatMap(({ slotAt }) => slotAt ?? []);
    assert.equal(new Set(slots).size, slots.length, `a slot of ${name} ran twice`);
    assert.equal(own.length, Number(runs.some(({ status }) => status === "anomaly")), `incidents of ${name}`);
    if (!own[0]) continue;
    const told = (type) => site.events.filter((event) => event.type === type && event.data.monitor === name);
    assert.equal(new Set(told("incident.opened").map(({ id }) => id)).size, 1, `"opened" events of ${name}`);
    assert.equal(new Set(told("incident.resolved").map(({ id }) => id)).size, Number(own[0].state === "resolved"));
    const shownIn = await db.messageAlert.findMany({ where: { alertId: own[0].id } });
    const message = await db.message.findFirst({
      where: { id: { in: shownIn.map(({ messageId }) => messageId) }, ref: { not: null } },
    });
    assert.ok(message, `${name} was not announced in Slack`);
  }
  const posted = site.slack.workspace.messages.flatMap(({ metadata }) => metadata?.event_payload.delivery_id ?? []);
  assert.equal(new Set(posted).size, posted.length, "a Slack message was posted twice");
  assert.equal((await outboxBacklog(db)).failed, 0);
  const repeatedEvents = site.events.length - new Set(site.events.map(({ id }) => id)).size;
  const resolved = incidents.filter(({ state }) => state === "resolved").length;
  return {
    acknowledged: promises.length,
    incidents: incidents.length,
    resolved,
    slackPosts: posted.length,
    repeatedEvents,
  };
}

/** `whole` adds what takes long or needs root: a real wait for a dead bot's lease, and a full disk. */
export async function drill({ store, kills, seed = 1, whole = false }) {
  const site = await createSite(store, whole);
  const promises = [];
  try {
    for (let spare = 0; spare < 5; spare++) await site.addMonitor("on_demand");
    const [onWarehouse, onStore, onSocket, onDisk, onTakeOver] = site.names;
    const killedMidDelivery = await killRepeatedly(site, promises, kills, seeded(seed));
    await site.start().url;
    await eventually("the backlog is gone", () => settled(site), 300_000);
    await restartWarehouse(site, promises, onWarehouse);
    await dropSocket(site, promises, onSocket);
    const { storeServer } = site;
    if (storeServer) await loseStore(site, promises, onStore, { lose: storeServer.crash, restore: storeServer.start });
    if (whole) await loseStore(site, promises, onDisk, fullDisk(site));
    await eventually("all is delivered", () => settled(site));
    const takeOverSeconds = whole ? await timeTakeOver(site, promises, onTakeOver) : undefined;
    await eventually("all is delivered", () => settled(site));
    assert.equal(await site.bot.end("SIGTERM"), 0);
    assert.equal(await site.store.db.lease.count({ where: { until: { gt: Date.now() + 15_000 } } }), 0);
    return { store, kills, killedMidDelivery, takeOverSeconds, ...(await audit(site, promises)) };
  } catch (error) {
    console.error(site.bot?.lines.slice(-15).join("\n"));
    throw error;
  } finally {
    await site.close();
  }
}
