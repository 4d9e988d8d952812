import fc from "fast-check";
import { DateTime } from "luxon";
import { describe, expect, test } from "vitest";
import { rangeJson } from "../../src/incidents/run-result.ts";
import { liveMonitors } from "../../src/store/monitors.ts";
import { gapsOf } from "../../src/time/windows.ts";
import { ENGINES, every, iso, ms } from "../support/world.ts";
import { committedBy, instant, volume, watching } from "./support.ts";

const SCHEDULES = ["hourly", "every 6 hours", "@daily", "30 2 * * *", "weekdays at 09:00"];
// Each begins a few days before its zone's clocks change.
const STARTS = [
  ["America/New_York", "2027-03-12"],
  ["America/Havana", "2026-10-30"],
  ["America/Santiago", "2026-09-04"],
  ["Australia/Lord_Howe", "2026-10-02"],
  ["Asia/Kathmandu", "2027-01-01"],
  ["Europe/Berlin", "2026-10-23"],
];

const settings = {
  schedule: fc.constantFrom(...SCHEDULES),
  offset: fc.constantFrom("0", "90m", "1d"),
  continuous_scan: fc.boolean(),
  ignore_last_partition: fc.boolean(),
  recheck: fc.constantFrom(undefined, "0", "2d"),
  severity: fc.constantFrom("low", "high"),
};
const step = fc.record({
  afterMinutes: fc.integer({ min: 5, max: 1200 }),
  deed: fc.constantFrom("wait", "wait", "wait", "edit", "pause", "fail", "restart", "catch up", "run"),
  edit: fc.record(settings, { requiredKeys: [] }),
});
const story = fc.record({
  bucket: fc.constantFrom("1h", "1h", "1d"),
  keys: fc.record(settings),
  steps: fc.array(step, { minLength: 14, maxLength: 18 }),
  badEvery: fc.integer({ min: 2, max: 9 }),
});
const SEED = Number(process.env.SEED ?? 3);

/** Bucket edges as luxon's calendar has them. */
function edgesOf(bucket, zone, from, until) {
  const local = (at) => DateTime.fromMillis(at, { zone });
  return every("15m", from, until).filter((at) =>
    bucket === "1h" ? local(at).minute === 0 : local(at).day !== local(at - 1).day,
  );
}

describe.each(ENGINES)("on %s", (engine) => {
  const stories = fc
    .sample(story, { seed: SEED + engine.length, numRuns: Number(process.env.STORIES ?? STARTS.length) })
    .map((one, index) => ({ ...one, zone: STARTS[index % STARTS.length][0], day: STARTS[index % STARTS.length][1] }));

  test.each(stories)(
    "every closed bucket is judged or in a gap, and no anomaly is announced twice: $bucket in $zone",
    async ({ zone, day, bucket, keys, steps, badEvery }) => {
      const start = instant(day);
      const edges = edgesOf(bucket, zone, start - ms("5d"), start + ms("18d"));
      const isBad = (at) => edges.indexOf(at) % badEvery === 1;
      let spec = volume({ ...keys, bucket, timezone: zone, threshold: { min: 2 } });
      const { world, warehouse, hook, edit } = await watching(spec, { engine, at: start });
      // A good bucket has a row at each of its ends, so that an edge in the wrong place shows.
      await warehouse.insert(
        edges.slice(1).flatMap((until, n) => (isBad(edges[n]) ? [edges[n]] : [edges[n], until - 1])),
      );

      const results = [];
      let [firstDue, lastDue] = [Infinity, -Infinity];
      const boot = async () => {
        const app = await world.open();
        results.push(committedBy(app));
        app.events.on("committed", ([{ monitor }]) => {
          const closed = edges.filter((edge) => edge <= monitor.state.lastRunAt - ms(spec.offset));
          if (spec.ignore_last_partition) closed.pop();
          if (firstDue === Infinity) firstDue = closed.at(-2);
          if (monitor.state.status !== "error") lastDue = Math.max(lastDue, closed.at(-1));
        });
        await world.start();
      };
      const restartWith = async (changes) => {
        await world.stop();
        spec = { ...spec, ...changes };
        await edit(changes);
        await boot();
      };
      const unjudged = () => {
        const judged = new Set(results.flat().flatMap(({ points }) => points.map(({ at }) => at)));
        return edges.filter((at) => at >= firstDue && at < lastDue && !judged.has(at));
      };
      await boot();

      let table = "orders";
      for (const { afterMinutes, deed, edit: changes } of steps) {
        if (deed === "restart") await world.stop();
        world.setTime(world.now() + afterMinutes * 60_000);
        if (deed === "restart") await boot();
        if (deed === "edit") await restartWith(changes);
        if (deed === "pause") await restartWith({ enabled: spec.enabled === false });
        if (deed === "fail" || table !== "orders")
          await warehouse.sql(`ALTER TABLE ${table} RENAME TO ${(table = table === "orders" ? "away" : "orders")}`);
        await world.settle();
        if (deed === "catch up" || deed === "run")
          await world.run(undefined, { names: ["v"], catchUp: deed !== "run" });

        const [{ state }] = await liveMonitors(world.app.store.db);
        const gaps = gapsOf(state.progress.coverage).map(({ at, until }) => ({ at, until: Math.min(until, lastDue) }));
        const inGaps = edges.filter((edge) => gaps.some(({ at, until }) => at <= edge && edge < until));
        expect(inGaps.map(iso), JSON.stringify(gaps.map(rangeJson))).toEqual(unjudged().map(iso));
      }

      if (table !== "orders") await warehouse.sql("ALTER TABLE away RENAME TO orders");
      await restartWith({ offset: "0", ignore_last_partition: false });
      expect(await world.run(undefined, { names: ["v"], catchUp: true })).toMatchObject([{ gaps: [] }]);
      expect(unjudged()).toEqual([]);
      for (const { at, until, value } of results.flat().flatMap(({ points }) => points))
        expect([until, value]).toEqual([edges[edges.indexOf(at) + 1], isBad(at) ? 1 : 2]);

      const incidents = new Map(results.flat().flatMap(({ incident }) => (incident ? [[incident.id, incident]] : [])));
      const announced = [...incidents.values()].flatMap(({ anomalies }) => anomalies.map(({ at }) => at));
      expect(new Set(announced).size).toBe(announced.length);
      expect(announced).toEqual(
        expect.arrayContaining(edges.filter((at) => at >= firstDue && at < lastDue && isBad(at))),
      );
      expect(hook.types().filter((type) => type === "incident.opened")).toHaveLength(incidents.size);
    },
  );
});
