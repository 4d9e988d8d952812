import fc from "fast-check";
import { expect, test } from "vitest";
import { unrepaired } from "../../src/incidents/incident.ts";
import { anomalyKey, applyRun } from "../../src/incidents/transitions.ts";

/** Bucket `at` with a minimum of 100. */
const bucket = (at, value, more = {}) => ({
  ...{ at, until: at + 1, value, low: 100, status: value < 100 ? "anomaly" : "ok" },
  ...more,
});
const again = (at, value, more = {}) => bucket(at, value, { was: "anomaly", ...more });
const silence = (at, value) => ({
  at,
  value,
  high: 60,
  status: value > 60 ? "anomaly" : "ok",
  silence: { lastWriteAt: 0 },
});

/** Each run is a list of points, or `{ rerun: points }`. A run happens when its last bucket ends. */
function replay(...runs) {
  let incident;
  const events = runs.map((run) => {
    const points = run.rerun ?? run;
    const now = Math.max(0, ...points.map(({ at, until }) => until ?? at));
    const before = incident?.state === "resolved" ? undefined : incident;
    const accountedFor = new Set<string>(incident && !before ? unrepaired(incident).map(anomalyKey) : []);
    const after = applyRun(before, {
      monitorId: "m",
      source: "s",
      now,
      points,
      isPresent: !run.rerun,
      accountedFor,
      newId: () => "i",
    });
    incident = after ?? incident;
    if (!after) return undefined;
    if (!before || after.state === "resolved") return before ? "resolved" : "opened";
    return after.newsCount > before.newsCount ? after.news : "joined";
  });
  return { events, incident, states: incident?.anomalies.map(({ state }) => state) };
}

test("all anomalies of a run go into one incident, and later ones join quietly", () => {
  const { events, states } = replay([bucket(0, 200)], [bucket(1, 90), bucket(2, 200), bucket(3, 90)], [bucket(4, 88)]);
  expect(events).toEqual([undefined, "opened", "joined"]);
  expect(states).toHaveLength(3);
});

test.each(["learning", "pending", "empty"])("a run that is only %s, or judged nothing, resolves nothing", (status) => {
  expect(replay([bucket(0, 0)], [bucket(1, 200, { status })], []).events).toEqual(["opened", undefined, undefined]);
});

test("its own points measured healthy repair it; later healthy points leave them never repaired", () => {
  expect(replay([bucket(0, 0)], { rerun: [again(0, 200)] }).incident.resolution).toBe("repaired");
  const { incident, states } = replay([bucket(0, 0), bucket(1, 0)], [again(0, 200), again(1, 0), bucket(2, 200)]);
  expect([incident.resolution, ...states]).toEqual(["recovered", "repaired", "passed"]);
});

test("healthy buckets that a rerun or a recheck finds elsewhere say nothing of the present", () => {
  const { incident } = replay([bucket(5, 0)], { rerun: [bucket(6, 200)] }, [bucket(4, 200, { was: "ok" })]);
  expect(incident.state).toBe("open");
});

test("every affected group and column has to be healthy", () => {
  const [de, fr] = [{ group: "DE" }, { group: null, column: "email" }];
  const runs = [[bucket(0, 0, de), bucket(0, 0, fr)], [bucket(1, 200, de)], [bucket(2, 200, de), bucket(2, 200, fr)]];
  expect(replay(...runs).events).toEqual(["opened", "joined", "resolved"]);
});

test("points already announced never reopen an incident, nor does a stall that is over", () => {
  const { events } = replay([bucket(0, 0)], [bucket(1, 200)], [again(0, 0)], [{ ...silence(2, 900), over: true }]);
  expect(events).toEqual(["opened", "resolved", undefined, undefined]);
});

test("a new group notifies once more, and so does a markedly worse value, but only once", () => {
  const runs = [[bucket(0, 90)], [bucket(1, 90, { group: "FR" }), bucket(1, 90)], [bucket(2, 40)], [bucket(3, 0)]];
  expect(replay(...runs).events).toEqual(["opened", "new_series", "worse", "joined"]);
});

test("a slow slide and a fall to nothing count as worse; a silence that grows does not", () => {
  expect(replay(...[80, 70, 60, 50].map((value, at) => [bucket(at, value)])).events.at(-1)).toBe("worse");
  expect(replay([bucket(0, 40)], [bucket(1, 0)]).events.at(-1)).toBe("worse");
  const { events, incident } = replay([silence(1, 61)], [silence(2, 6000)], [silence(3, 5)]);
  expect([...events, incident.anomalies.length]).toEqual(["opened", "joined", "resolved", 1]);
});

test("an empty night, which the model expects, does not end an outage", () => {
  const night = bucket(1, 0, { status: "ok", low: 0, expected: 0.2 });
  expect(replay([bucket(0, 0)], [night], [bucket(2, 0)]).events).toEqual(["opened", undefined, "joined"]);
  expect(replay([bucket(0, 0)], [bucket(1, 200, { inconclusive: true })]).incident.state).toBe("open");
  expect(replay([bucket(0, 900, { status: "anomaly", high: 300 })], [night]).events.at(-1)).toBe("resolved");
});

test("a lasting new level is offered once", () => {
  const steady = (at) => [bucket(at, 50, { steadySince: 0 })];
  expect(replay([bucket(0, 50)], steady(1), steady(2)).events).toEqual(["opened", "new_level", "joined"]);
});

test("whatever the series, an incident is unresolved exactly while the newest bucket is bad", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(200), { minLength: 1, maxLength: 30 }), (values) => {
      const { incident } = replay(...values.map((value, at) => [bucket(at, value)]));
      expect(incident?.state === "open").toBe((values.at(-1) ?? 0) < 100);
    }),
    { seed: 6, numRuns: 200 },
  );
});
