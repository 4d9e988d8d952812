// The four rules of alerting, held against a model that knows nothing of causes, through any mix of events.
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { standing } from "../../src/incidents/incident.ts";
import { openIncidents } from "../../src/store/incidents.ts";
import { liveMonitors } from "../../src/store/monitors.ts";
import { iso, ms } from "../support/world.ts";
import { DESTINATIONS, ESCALATION, failingOn, GROUPS, observe, ON_CALL, pings, TABLES, textOf } from "./observed.ts";

vi.mock("../../src/charts/render.ts", () => ({ renderChart: () => Promise.resolve(new Uint8Array()) }));

/** The first two share a table, and spell it differently. */
const TABLE_OF = ["t0", ...TABLES];
const SEVERITIES = ["critical", "high", "medium", "low"];

// Most steps go to a few monitors, so that one incident meets many kinds of event.
const monitor = fc.oneof(fc.constant(0), fc.nat(2), fc.nat(TABLE_OF.length - 1));
const notify = fc.subarray(Object.keys(DESTINATIONS), { minLength: 1 });
const op = (kind, weight, fields = {}) => ({ weight, arbitrary: fc.record({ kind: fc.constant(kind), ...fields }) });
const step = fc.oneof(
  op("fail", 8, { monitor, group: fc.constantFrom(...GROUPS) }),
  op("recover", 5, { monitor, group: fc.constantFrom(...GROUPS) }),
  op("storm", 1, { group: fc.constantFrom(...GROUPS) }),
  op("calm", 1),
  op("runAgain", 2),
  op("edit", 1, { monitor }),
  op("reroute", 2, { monitor, notify }),
  op("regrade", 2, { monitor, severity: fc.constantFrom(...SEVERITIES) }),
  op("pause", 1, { monitor }),
  op("delete", 1, { monitor }),
  op("dropTable", 1, { monitor }),
  op("maintenance", 1, { monitor, length: fc.constantFrom("10m", "2h") }),
  op("say", 4, { message: fc.nat(), words: fc.constantFrom("ack", "ack", "snooze 1h", "resolve") }),
  op("snoozeGroup", 2, { monitor }),
  op("wait", 4, { length: fc.constantFrom("4m", "16m", "31m", "3h") }),
  op("restart", 1),
);
const setUp = fc.array(fc.record({ notify, severity: fc.constantFrom(...SEVERITIES) }), {
  minLength: TABLE_OF.length,
  maxLength: TABLE_OF.length,
});

async function play(settings, steps) {
  const seen = await observe(TABLE_OF.length);
  const { world, messages, sent } = seen;
  const model = settings.map((own, id) => ({
    ...{
      id,
      name: `m${id}`,
      table: TABLE_OF[id],
      ...own,
      everRouted: new Set(),
      exists: true,
      edited: false,
      paused: false,
    },
    // What is wrong in the warehouse, and what the latest run saw of it.
    ...{ bad: new Set(), failing: new Set(), erroring: false },
    ...{ acknowledged: false, snoozedUntil: 0, groupSnoozes: new Map(), waitingSince: 0 },
  }));
  const [windows, dropped] = [new Map(), new Set()];
  const inMaintenance = ({ table }) => (windows.get(table) ?? 0) > world.now();
  const quietUntil = (one) =>
    Math.max(one.snoozedUntil, Math.min(...[...one.failing].map((group) => one.groupSnoozes.get(group) ?? 0)));
  const isWaiting = (one) => one.failing.size > 0 && !one.acknowledged && quietUntil(one) <= world.now();
  const routed = (one) => one.notify.map((name) => DESTINATIONS[name]);
  const chats = (one) => routed(one).filter((destination) => destination.startsWith("slack:"));
  const showing = (one, destination) =>
    [...messages.values()].filter(
      (message) => message.destination === destination && failingOn(message.card).includes(one.name),
    );
  const apply = () =>
    seen.apply(
      model
        .filter(({ exists }) => exists)
        .map(({ id, name, table, notify, severity, edited }) => ({
          ...{
            name,
            type: "metric",
            aggregate: "max",
            column: "amount",
            group_by: "country",
            threshold: { max: 10 },
            schedule: "on_demand",
          },
          ...{ table: id ? table : "MAIN.T0", where: `id = ${id}${edited ? " AND 1 = 1" : ""}`, notify, severity },
        })),
      [...windows].map(([table, until]) => ({ tables: [`main.${table}`], until: iso(until) })),
    );
  const incidentOf = async ({ name }) => {
    const { db } = world.app.store;
    const id = (await liveMonitors(db)).find(({ spec }) => spec.name === name)?.id ?? "";
    return (await openIncidents(db, [id])).get(id);
  };

  // What the present step has ended, and what it has found newly failing.
  let [ended, news] = [new Map(), new Set<any>()];
  function end(one, resolution) {
    if (one.failing.size) ended.set(one.name, resolution);
    Object.assign(one, { failing: new Set(), acknowledged: false, snoozedUntil: 0, groupSnoozes: new Map() });
  }
  async function run(some) {
    const running = some.filter(({ exists, paused }) => exists && !paused);
    const bad = model.flatMap(({ id, bad }) => [...bad].map((group) => `(id = ${id} AND country = '${group}')`));
    await world.warehouse.sql(
      `UPDATE orders SET amount = CASE WHEN ${[...bad, "false"].join(" OR ")} THEN 12 ELSE 1 END`,
    );
    await seen.run(running.map(({ name }) => name));
    for (const one of running) {
      one.erroring = dropped.has(one.table) && !inMaintenance(one);
      if (dropped.has(one.table)) continue;
      if (!one.bad.size) end(one, "repaired");
      if ([...one.bad].some((group) => !one.failing.has(group))) {
        news.add(one);
        if (!isWaiting(one)) one.waitingSince = world.now();
        one.snoozedUntil = 0;
      }
      const wasWaiting = isWaiting(one);
      one.failing = new Set(one.bad);
      for (const group of GROUPS) if (!one.bad.has(group)) one.groupSnoozes.delete(group);
      if (!wasWaiting) one.waitingSince = world.now();
    }
  }
  const actions = {
    fail: (one, { group }) => (one.bad.add(group), run([one])),
    recover: (one, { group }) => (one.bad.delete(group), run([one])),
    storm: (_, { group }) => (model.forEach(({ bad }) => bad.add(group)), run(model)),
    calm: () => (model.forEach(({ bad }) => bad.clear()), run(model)),
    runAgain: () => run(model),
    edit: (one) => (end(one, "edited"), Object.assign(one, { edited: !one.edited, erroring: false }), apply()),
    reroute: (one, { notify }) => ((one.notify = notify), apply()),
    regrade: (one, { severity }) => (Object.assign(one, { severity, waitingSince: world.now() }), apply()),
    pause: (one) =>
      one.exists &&
      (Object.assign(one, { paused: !one.paused, erroring: false }),
      seen.command(`${one.paused ? "pause" : "resume"} ${one.name}`)),
    delete: (one) => (
      end(one, "deleted"),
      Object.assign(one, { exists: !one.exists, paused: false, erroring: false }),
      apply()
    ),
    async dropTable({ table }) {
      await seen.setTable(table, dropped.delete(table) || !dropped.add(table));
      await run(model.filter((one) => one.table === table));
    },
    maintenance: ({ table }, { length }) => (windows.set(table, world.now() + ms(length)), apply()),
    async say(_, { message, words }) {
      const open = [...messages.values()].filter(({ card }) => failingOn(card).length);
      const chosen = open[message % open.length];
      if (!chosen) return;
      for (const one of model.filter(({ name }) => failingOn(chosen.card).includes(name))) {
        if (words === "ack") one.acknowledged = true;
        else if (words === "resolve") end(one, "by_hand");
        else one.snoozedUntil = one.waitingSince = world.now() + ms("1h");
      }
      await seen.command(words, chosen.ref);
    },
    async snoozeGroup(one) {
      const [group] = one.failing;
      if (!group) return;
      one.groupSnoozes.set(group, (one.waitingSince = world.now() + ms("1h")));
      await seen.snoozeGroup((await incidentOf(one))?.id, group);
    },
    // A running bot looks every second, and so sees each instant at which something falls due.
    async wait(_, { length }) {
      const until = world.now() + ms(length);
      const ends = [...windows.values(), ...model.flatMap((one) => [one.snoozedUntil, ...one.groupSnoozes.values()])];
      for (const at of [...new Set([...ends.filter((at) => at > world.now() && at < until), until])].sort()) {
        world.setTime(at);
        await seen.deliver();
      }
    },
    restart: async () => (await world.stop(), world.open()),
  };

  await apply();
  for (const step of steps) {
    [ended, news] = [new Map(), new Set()];
    world.setTime(world.now() + 1);
    const one = model[step.monitor];
    const sentBefore = sent.length;
    const waitingBefore = model.filter(isWaiting).map((other) => ({ ...other }));
    const erroringBefore = model.map(({ erroring }) => erroring).join();
    const shownBefore = new Map([...messages.values()].map(({ ref, card }) => [ref, failingOn(card)]));
    await actions[step.kind](one, step);
    await seen.deliver();
    const fresh = sent.slice(sentBefore);
    for (const each of model)
      for (const to of [...routed(each), ...(each.severity === "critical" ? [ESCALATION] : [])])
        each.everRouted.add(to);

    // 1. Every failing check is in an unresolved incident.
    for (const each of model) {
      const incident = await incidentOf(each);
      expect(
        new Set(incident ? standing(incident).map(({ group }) => group) : []),
        `${each.name}'s failing groups`,
      ).toEqual(each.failing);
      if (!incident || inMaintenance(each)) {
        if (inMaintenance(each)) each.waitingSince = Math.max(each.waitingSince, windows.get(each.table));
        continue;
      }

      // 2. It is shown wherever it is routed now, and only there, and has reached all whom its severity calls for.
      for (const to of [DESTINATIONS.a, DESTINATIONS.b])
        expect(showing(each, to), `${each.name} in ${to}`).toHaveLength(Number(routed(each).includes(to)));
      const told = sent.filter(({ data }) => data?.incident?.id === incident.id && data.monitor === each.name);
      if (each.notify.includes("hook"))
        expect(
          told.filter(({ type, destination }) => type === "incident.opened" && destination === DESTINATIONS.hook),
        ).toHaveLength(1);
      if (!isWaiting(each)) continue;
      if (each.notify.includes("pager")) expect(openPages(sent).length, `a page for ${each.name}`).toBeGreaterThan(0);
      if (each.severity !== "critical") continue;
      for (const to of chats(each)) {
        const ref = showing(each, to)[0].ref;
        expect(
          sent.some((post) => post.ref === ref && pings(post.card, ON_CALL)),
          `on-call hears of ${each.name} in ${to}`,
        ).toBe(true);
      }
      if (world.now() - Math.max(each.waitingSince, quietUntil(each)) >= ms("30m"))
        expect(showing(each, ESCALATION), `${each.name} is escalated`).toHaveLength(1);
    }
    for (const each of model.filter((each) => each.erroring && !inMaintenance(each))) {
      const cards = (to) =>
        [...messages.values()].filter(
          ({ destination, card }) => destination === to && card.summary.startsWith("Could not check"),
        );
      for (const to of chats(each))
        expect(
          cards(to)
            .map(({ card }) => textOf(card))
            .join(),
          `${each.name}'s error`,
        ).toContain(each.name);
    }
    for (const { destination, card } of [...fresh, ...messages.values()]) {
      for (const [name] of textOf(card).matchAll(/\bm\d\b/g))
        expect(model[Number(name[1])].everRouted, `${destination} may hear of ${name}`).toContain(destination);
    }

    // 3. Nothing says resolved unless it was measured healthy or a person said so. What was closed says that.
    const endings = new Set(ended.values());
    for (const { destination, type, data, card } of fresh) {
      if (type === "incident.resolved" && destination === DESTINATIONS.hook)
        expect(data.incident.resolution).toBe(ended.get(data.monitor));
      else if (type === "incident.resolved") expect(ended.size, "a page ends with an incident").toBeGreaterThan(0);
      else if (card.summary.startsWith("Resolved"))
        expect(endings.has("repaired") || endings.has("by_hand"), card.summary).toBe(true);
    }
    for (const [ref, names] of shownBefore) {
      const closing = names
        .map((name) => ended.get(name))
        .find((resolution) => resolution === "deleted" || resolution === "edited");
      if (closing)
        expect(fresh.find((post) => post.ref === ref)?.card.summary).toMatch(
          closing === "deleted" ? /^Closed.*deleted/ : /^Closed.*changed/,
        );
      for (const name of failingOn(messages.get(ref).card))
        expect(model[Number(name[1])].failing.size, `${name} is failing`).toBeGreaterThan(0);
    }
    if (!model.some(({ failing }) => failing.size)) expect(openPages(sent)).toEqual([]);

    // 4. A new failure is news, unless a storm is already calling for as much attention. More of the same is not.
    for (const each of [...news].filter((each) => !inMaintenance(each))) {
      if (each.notify.includes("pager") && !waitingBefore.length)
        expect(
          fresh.some(({ destination }) => destination === DESTINATIONS.pager) && ringing(sent),
          `a page that nobody has acknowledged, for ${each.name}`,
        ).toBe(true);
      for (const to of chats(each)) {
        const { ref, card } = showing(each, to)[0];
        const isCalling = ({ name, severity }) =>
          shownBefore.get(ref)?.includes(name) && SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(each.severity);
        const isStorm = /incidents on warehouse|Many tables/.test(textOf(card));
        if (!(isStorm && !shownBefore.get(ref)?.includes(each.name) && waitingBefore.some(isCalling)))
          expect(
            fresh.some((post) => post.ref === ref),
            `news of ${each.name} in ${to}`,
          ).toBe(true);
      }
    }
    const isSame =
      !news.size && !ended.size && !dropped.size && erroringBefore === model.map(({ erroring }) => erroring).join();
    if (
      step.kind === "restart" ||
      (step.kind === "fail" &&
        isSame &&
        !sent.some(({ type, card }) => type === "monitor.errored" || card.summary.startsWith("Could not")))
    )
      expect(fresh.map(({ card }) => card.summary)).toEqual([]);
  }
  expect(world.logs.filter(({ level }) => level >= 50)).toEqual([]);
  await world.stop();
}

/** The incidents' alerts that PagerDuty would have open, by its own rules. */
function openPages(sent) {
  const open = new Set();
  for (const { destination, type, subject } of sent) {
    if (destination !== DESTINATIONS.pager) continue;
    if (type === "incident.opened" || type === "incident.updated") open.add(subject);
    if (type === "incident.resolved") expect(open.delete(subject), "a resolve has an open alert").toBe(true);
  }
  return [...open];
}

/** Whether PagerDuty would be calling someone: a trigger does nothing to an alert that has been acknowledged. */
function ringing(sent) {
  const acknowledged = sent.filter(({ type }) => type === "incident.acknowledged").map(({ subject }) => subject);
  return openPages(sent).some((subject) => !acknowledged.includes(subject));
}

// For a longer search: CAUSES_RUNS=500 CAUSES_SEED=2 npx vitest run test/alerts/causes
const [numRuns, seed] = [Number(process.env.CAUSES_RUNS ?? 60), Number(process.env.CAUSES_SEED ?? 13)];

test("no alert is lost, misrouted, misstated or leaked", { timeout: numRuns * 30_000 }, () =>
  fc.assert(fc.asyncProperty(setUp, fc.array(step, { minLength: 1, maxLength: 60, size: "max" }), play), {
    seed,
    numRuns,
  }),
);
