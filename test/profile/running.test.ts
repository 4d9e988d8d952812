// A profile from run to run: its incidents, what it learns, what it reads and what it stores.
import { inflateRawSync } from "node:zlib";
import { expect, test } from "vitest";
import { runMonitors } from "../../src/runs/run.ts";
import { seriesKey } from "../../src/series/point.ts";
import { liveMonitors } from "../../src/store/monitors.ts";
import { addOverride, removeOverride } from "../../src/store/series.ts";
import { COLUMNS, DAY, dayAt, dayOf, during, flagged, luck, START, watched } from "./support.ts";

const inCents = { amount: `${COLUMNS.amount} * 100` };
const halfNull = { email: `CASE WHEN id % 2 = 0 THEN ${COLUMNS.email} END` };
const days = (from, until) => [{ at: START + from * DAY, until: START + until * DAY }];
const monitorOf = async ({ world }) => (await liveMonitors((await world.open()).store.db))[0];

async function tell(site, kind, ranges) {
  const { id } = await monitorOf(site);
  await addOverride(site.world.app.store.db, id, { id: kind, kind, ranges }, site.world.now());
}

/** Loads each day, and runs the morning after. */
async function live(site, from, until, changes?) {
  const results: any[] = [];
  for (let day = from; day < until; day++) {
    await site.load(day, day + 1, changes);
    results.push(await site.run(dayAt(day + 1, 7)));
  }
  return results;
}

const statuses = (results) => results.map(({ status, error }) => error ?? status);

async function storedText({ world }) {
  const { db } = (await world.open()).store;
  const pages = (await db.series.findMany()).map(({ key, checkpoint }) =>
    checkpoint ? inflateRawSync(Buffer.from(checkpoint, "base64")).toString() : key,
  );
  return JSON.stringify([pages, await monitorOf({ world }), world.hook.events, world.logs]);
}

test("a stream's fault is found in the rows so far, stays one incident, and ends with a healthy day", async () => {
  const site = await watched({}, { days: 40.4 });
  expect((await site.run(dayAt(40, 9.7))).status).toBe("ok");
  await site.load(40.4, 40.5, halfNull);
  const { points } = await site.run(dayAt(40, 12.1));
  expect(flagged(points)).toMatchObject([
    {
      at: dayAt(40).replace(".000", ""),
      column: "email",
      detail:
        "10% of `email` is NULL; usually none. The first such row is from 09:39 (UTC). This counts the 200 rows so far.",
    },
  ]);
  for (const until of [40.75, 41, 41.5]) {
    await site.load(until - (until === 41.5 ? 0.5 : 0.25), until);
    expect((await site.run(dayAt(until, 0.1))).incident.state).toBe("open");
    expect(site.statements.length).toBeLessThanOrEqual(3);
  }
  await site.load(41.5, 42.1);
  expect(await site.run(dayAt(42, 2.5))).toMatchObject({ status: "ok", incident: { state: "resolved" } });
  expect(site.world.hook.types().filter((type) => type !== "incident.updated")).toEqual([
    "incident.opened",
    "incident.resolved",
  ]);
});

test("a night that differs from the day is no fault in the rows so far", async () => {
  const night = "hour(created_at) < 5";
  const columns = {
    id: "id",
    agent: `if(${night}, NULL, 'a')`,
    shop: `if(${night}, 'JP', 'US')`,
    sum: `if(${night}, 900, 9)`,
  };
  const site = await watched({}, { columns, days: 40 });
  for (const [from, until] of [
    [0, 1],
    [1, 4],
    [4, 12],
  ]) {
    await site.load(40 + from / 24, 40 + until / 24);
    expect((await site.run(dayAt(40, until))).status).toBe("ok");
  }
});

test("a week that lands at once is judged day by day, and a wait for a load is healthy", async () => {
  const site = await watched({}, { days: 42 });
  expect(statuses([await site.run(dayAt(42, 6)), await site.run(dayAt(43, 1))])).toEqual(["ok", "ok"]);
  await site.load(42, 44);
  await site.load(44, 45, inCents);
  await site.load(45, 49);
  expect(flagged((await site.run(dayAt(49, 6))).points).map(dayOf)).toEqual([44]);
});

test("a lasting change stays flagged, is offered as a new normal, and a backtest agrees with the runs", async () => {
  const site = await watched({}, { days: 130, perDay: 60 });
  const results = [
    await site.run(dayAt(130, 7)),
    ...(await live(site, 130, 132)),
    ...(await live(site, 132, 138, inCents)),
  ];
  expect(statuses(results)).toEqual([...Array(3).fill("ok"), ...Array(6).fill("anomaly")]);
  expect(site.world.hook.types()).toEqual(["incident.opened"]);
  const verdicts = (points) =>
    points.map((point) => [dayOf(point), point.status, point.value, point.high, point.detail]);
  const replayed = await site.backtest(138, await monitorOf(site));
  expect(verdicts(replayed.filter((point) => dayOf(point) >= 129))).toEqual(
    verdicts(results.flatMap(({ points }) => points)),
  );
  expect(replayed.at(-1).steadySince).toBe(START + 132 * DAY);

  await tell(site, "new_normal", { [seriesKey({ column: "amount", statistic: "size" })]: days(132, 138) });
  expect(statuses([...(await live(site, 138, 140, inCents)), ...(await live(site, 140, 141))])).toEqual([
    "ok",
    "ok",
    "anomaly",
  ]);
});

test.each([seriesKey({ column: "email", statistic: "null" }), seriesKey({ column: "email" }), "*"])(
  "a one-off under %s excuses its bucket and teaches nothing, until it is undone",
  async (key) => {
    const site = await watched({}, { days: 30 });
    await site.run(dayAt(30, 7));
    await live(site, 30, 31, halfNull);
    await tell(site, "one_off", { [key]: days(30, 31) });
    expect((await site.run(dayAt(31, 8))).status).toBe("ok");
    await removeOverride(site.world.app.store.db, "one_off");
    expect((await site.run(dayAt(31, 9))).status).toBe("anomaly");
    await tell(site, "one_off", { [key]: days(30, 31) });
    expect(flagged((await live(site, 31, 32, halfNull))[0].points).map(dayOf)).toEqual([31]);
  },
);

test("retraining takes a change that has lasted for the new level", async () => {
  const site = await watched({}, { days: 30 });
  await site.run(dayAt(30, 7));
  await live(site, 30, 34, inCents);
  await tell(site, "retrain", { "*": [{ at: 0, until: site.world.now() }] });
  expect(flagged((await live(site, 34, 35, inCents))[0].points)).toEqual([]);
});

test("a look at old buckets reads their own history, and sees a repair", async () => {
  const site = await watched({}, { days: 200, perDay: 60 });
  await site.sql(`UPDATE t SET amount = amount * 100 WHERE ${during(30)}`);
  expect((await site.run(dayAt(200, 7))).status).toBe("ok");
  const look = async () => {
    const order = { monitor: await monitorOf(site), scope: { kind: "ranges" as const, ranges: days(29, 32) } };
    return (await runMonitors(site.world.app, [order], { trigger: "person" }))[0];
  };
  expect(flagged((await look()).points).map(dayOf)).toEqual([30]);
  await site.sql(`UPDATE t SET amount = amount / 100 WHERE ${during(30)}`);
  expect(await look()).toMatchObject({ status: "ok", incident: { resolution: "repaired" } });
  expect(statuses(await live(site, 200, 201))).toEqual(["ok"]);
});

test("a new column joins by itself, and a dropped one closes its incident without an error", async () => {
  const site = await watched({}, { days: 20 });
  await site.run(dayAt(20, 7));
  await site.sql("ALTER TABLE t ADD COLUMN tier VARCHAR");
  expect(new Set(statuses(await live(site, 20, 29, { tier: "'t' || id % 3" })))).toEqual(new Set(["ok"]));
  expect(flagged((await live(site, 29, 30))[0].points)).toMatchObject([{ column: "tier", statistic: "null" }]);
  await site.sql("ALTER TABLE t DROP COLUMN tier");
  expect(await site.run(dayAt(30, 8))).toMatchObject({ status: "ok", incident: { state: "resolved" } });
  expect(JSON.stringify(site.world.hook.events.at(-1))).toContain("edited");
});

test("columns, exclude, placeholders, filters and groups choose what is judged", async () => {
  const site = await watched({}, { days: 30 });
  await site.load(30, 31, { ...inCents, email: `if(${COLUMNS.country} = 'DE', 'tbd', ${COLUMNS.email})` });
  const keys = [
    { columns: ["AMOUNT"] },
    { exclude: ["amount"], placeholders: ["TBD"] },
    { exclude: ["amount"], where: "country <> 'DE'" },
    { columns: ["email"], group_by: "country" },
    { columns: ["amuont"] },
  ];
  await site.watch(keys.map((own, index) => ({ ...site.spec, name: `p${index}`, ...own })));
  const results = await site.runAll(dayAt(31, 7));
  expect(
    results.map(({ points, error }) => error ?? flagged(points).map((one) => [one.group, one.column, one.statistic])),
  ).toEqual([
    [[undefined, "amount", "size"]],
    [[undefined, "email", "placeholder"]],
    [],
    [["DE", "email", "one_value"]],
    'Table main.t has no column "amuont".',
  ]);
});

test.each([
  ["always come late are learned", 30, "ok"],
  ["never came late before are missing", 36, "anomaly"],
])("rows that %s", async (_, lateFrom, status) => {
  const site = await watched({}, { days: 30 });
  await site.sql("CREATE TABLE late AS FROM t LIMIT 0");
  const results: any[] = [];
  for (let day = 30; day < 37; day++) {
    await site.load(day, day + 1);
    await site.sql(`INSERT INTO t FROM late; DELETE FROM late;
      INSERT INTO late FROM t WHERE ${during(day)} AND id % 4 = 1 AND ${day >= lateFrom};
      DELETE FROM t WHERE id IN (SELECT id FROM late)`);
    results.push(await site.run(dayAt(day + 1, 7)));
  }
  expect(statuses(results)).toEqual([...Array(6).fill("ok"), status]);
});

test("a table with no row time is compared from load to load, and one that is unchanged is not learned again", async () => {
  const site = await watched({ time_column: undefined }, { days: 5 });
  expect(statuses([await site.run(dayAt(5)), await site.run(dayAt(6))])).toEqual(["learning", "ok"]);
  const pages = async () => (await site.world.app.store.db.series.findMany()).map(({ checkpoint }) => checkpoint);
  const before = await pages();
  await site.run(dayAt(7));
  expect(await pages()).toEqual(before);

  await site.sql("UPDATE t SET email = '' WHERE id % 2 = 0");
  expect(flagged((await site.run(dayAt(8))).points)).toMatchObject([
    { detail: "50% of `email` is blank; usually none." },
  ]);
  expect((await site.run(dayAt(9))).status).toBe("anomaly");
  await site.sql("DELETE FROM t");
  await site.load(1, 6);
  expect((await site.run(dayAt(10))).incident.state).toBe("resolved");
  expect(site.world.hook.types()).toEqual(["incident.opened", "incident.resolved"]);
});

test.each([
  [{}, true],
  [{ hide: ["country"] }, false],
])("with %j, values stay out of messages and the store but for a common category", async (source, isNamed) => {
  const country = `CASE WHEN id % 100 = 0 THEN 'Andorra' WHEN id % 3 = 0 THEN 'Germany' ELSE 'France' END`;
  const site = await watched({}, { columns: { ...COLUMNS, country }, days: 30, source });
  await site.run(dayAt(30, 7));
  const [{ points }] = await live(site, 30, 31, { country: `replace(${country}, 'Germany', 'Prussia')` });
  await live(site, 31, 32, { email: "'jane@example.com'" });
  expect(flagged(points)[0].detail.includes('"Prussia"')).toBe(isNamed);
  const stored = await storedText(site);
  expect(stored).not.toMatch(/Andorra|@example/);
  expect(/Germany|France|Prussia/.test(stored)).toBe(isNamed);
});

test("a large bucket is sampled, says so, and still shows its repeats", async () => {
  const site = await watched({ training: "8d" }, { days: 9, perDay: 50_000 });
  await site.sql(`INSERT INTO t FROM t WHERE ${during(8)} AND ${luck("copy")} < 0.25`);
  const { points, notes } = await site.run(dayAt(9, 7));
  expect(flagged(points)).toMatchObject([{ statistic: "repeats", value: expect.closeTo(20, -0.5) }]);
  expect(notes).toEqual(["The columns are judged on a sample of up to about 20,000 rows of a bucket."]);
});

test("a large table of a few kinds of row is read whole, since no sample of it would be fair", async () => {
  const columns = { paid: "id % 2 = 0", shop: "'a'" };
  const site = await watched(
    { time_column: undefined, exclude: ["created_at"] },
    { columns, days: 1, perDay: 400_000 },
  );
  await site.run(dayAt(1));
  await site.sql("UPDATE t SET shop = NULL WHERE paid");
  expect(flagged((await site.run(dayAt(2))).points)).toMatchObject([{ column: "shop", value: 50 }]);
});
