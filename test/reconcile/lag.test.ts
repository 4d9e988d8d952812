// A copy that is only behind, and rows that are written while it is being compared.
import { describe, expect, test } from "vitest";
import { anomalies, DAY, NOW, orders, pair, verdicts } from "./support.ts";

const NEXT_DAY = "2027-01-12";
const WHOLE = { time_column: undefined };

describe("by bucket", () => {
  test("a copy that is behind is pending, and healthy once it has caught up", async () => {
    const { copy, original, run, world } = await pair();
    const rows = orders(48);
    await original.insert(rows);
    await copy.insert(rows.slice(0, 45));
    expect(await run()).toMatchObject({ status: "pending", incident: null });
    await copy.insert(rows.slice(45));
    expect(await run("2027-01-12T12:00Z")).toMatchObject({ status: "ok", incident: null });
    expect(world.hook.events).toEqual([]);
  });

  test("it is an incident once it is overdue, which ends when the rows come", async () => {
    const { copy, original, run } = await pair();
    const rows = orders(48);
    await original.insert(rows);
    await copy.insert(rows.slice(0, 24));
    expect((await run()).status).toBe("pending");
    expect((await run("2027-01-13T12:00Z")).incident).toBeNull();
    const overdue = await run("2027-01-13T13:00Z");
    expect(anomalies(overdue)).toMatchObject([
      { at: `${DAY}T00:00:00Z`, value: 24, detail: expect.stringMatching(/is behind: the oldest row .* is 2d.* old/) },
    ]);
    await copy.insert(rows.slice(24));
    expect((await run("2027-01-13T14:00Z")).incident.state).toBe("resolved");
  });

  test("one that has never had a row waits for its first load", async () => {
    const { original, run } = await pair();
    await original.insert(orders(10));
    expect((await run()).status).toBe("pending");
  });

  test("one that had stopped days ago is an incident on the first run", async () => {
    const { original, both, run } = await pair();
    await both(orders(10, "2027-01-07"));
    await original.insert([...orders(10, "2027-01-08", 20), ...orders(10, DAY, 40)]);
    expect(verdicts(await run()).row_count).toEqual(["anomaly", 10]);
  });

  test.each([
    ["has moved past the bucket", (rows) => [...rows.slice(0, 45), rows[48]], 3],
    ["has the bucket's last row", (rows) => rows.slice(3, 48), 3],
    ["lacks far more than its newest rows", (rows) => rows.slice(9, 47), 10],
  ])("one that %s is an incident on the first run", async (_, kept, missing) => {
    const { copy, original, run } = await pair();
    const rows = [...orders(48), ...orders(48, NEXT_DAY, 100).slice(0, 4)];
    await original.insert(rows);
    await copy.insert(kept(rows));
    expect(await run()).toMatchObject({
      incident: { state: "open" },
      points: [{ status: "anomaly", value: missing }, {}, {}],
    });
  });

  test("a stream that stops is overdue within two hours", async () => {
    const { original, both, run } = await pair({ bucket: "1h" });
    const rows = orders(240);
    for (let hour = 1; hour <= 4; hour++) {
      await both(rows.slice(10 * (hour - 1), 10 * hour));
      expect((await run(`${DAY}T0${hour}:00Z`)).status).toBe("ok");
    }
    await original.insert(rows.slice(40, 50));
    expect((await run(`${DAY}T05:00Z`)).status).toBe("pending");
    await original.insert(rows.slice(50, 60));
    expect(anomalies(await run(`${DAY}T06:00Z`))).toHaveLength(2);
  });

  test("a nightly load never alerts, until a night has none", async () => {
    const { copy, original, run, world } = await pair();
    const dayOf = (date) => `2027-01-${String(date).padStart(2, "0")}`;
    const statuses = new Set<string>();
    await copy.insert(orders(24, dayOf(3), 300));
    await original.insert(orders(24, dayOf(3), 300));
    for (let date = 4; date <= 12; date++) {
      await original.insert(orders(24, dayOf(date), 100 * date));
      statuses.add((await run(`${dayOf(date + 1)}T00:00Z`)).status);
      if (date === 12) break;
      await copy.insert(orders(24, dayOf(date), 100 * date));
      for (const hour of ["06", "18"]) statuses.add((await run(`${dayOf(date + 1)}T${hour}:00Z`)).status);
    }
    expect([[...statuses], world.hook.events]).toEqual([["pending", "ok"], []]);
    expect((await run("2027-01-13T12:00Z")).status).toBe("anomaly");
  });

  test("an update of the original waits for the copy's next load, and alerts if that does not bring it", async () => {
    const { copy, original, both, run, world } = await pair();
    const dayOf = (date) => `2027-01-${String(date).padStart(2, "0")}`;
    const night = async (date) => {
      await both(orders(24, dayOf(date - 1), 100 * date));
      return run(`${dayOf(date)}T06:00Z`);
    };
    const refund = (side, id) => side.run(`UPDATE orders SET amount = 0 WHERE id = ${id}`);
    for (let date = 4; date <= 10; date++) {
      await night(date);
      await run(`${dayOf(date)}T18:00Z`);
    }
    await refund(original, 1001);
    expect((await run("2027-01-10T20:00Z")).status).toBe("pending");
    await refund(copy, 1001);
    expect([(await night(11)).status, world.hook.events]).toEqual(["ok", []]);

    await refund(original, 1101);
    expect((await run("2027-01-11T18:00Z")).status).toBe("pending");
    await night(12);
    expect((await run("2027-01-12T18:00Z")).incident.state).toBe("open");
  });

  test("dates wait only while the original has gone further", async () => {
    const columns = [{ created_at: "DATE" }, { created_at: "DATE" }];
    const { copy, original, run } = await pair({}, { columns });
    const rows = orders(10).map(([id, , amount]) => [id, DAY, amount]);
    await original.insert(rows);
    await copy.insert(rows.slice(3));
    expect((await run("2027-01-12T00:30Z")).status).toBe("pending");
    await original.insert([[50, NEXT_DAY, 1]]);
    expect((await run(NOW)).status).toBe("pending");
    await copy.insert([[50, NEXT_DAY, 1]]);
    expect((await run("2027-01-12T07:00Z")).status).toBe("anomaly");
  });

  test("an offset waits for nothing more", async () => {
    const { copy, original, run } = await pair({ offset: "2h" });
    await original.insert(orders(48));
    await copy.insert(orders(48).slice(0, 47));
    expect((await run()).status).toBe("anomaly");
  });
});

describe.each([
  ["a bucket", {}],
  ["a whole table", WHOLE],
])("%s", (_, keys) => {
  const late = (id) => [[id, `${DAY} 08:00:00`, 1]];

  test("does not alert on a row that is written between the two statements", async () => {
    const { copy, original, both, run, onCompare } = await pair(keys);
    await both(orders(10));
    await original.insert(late(50));
    const arriving = late(50);
    await onCompare("lake", () => copy.insert(arriving.splice(0)));
    expect((await run()).status).toBe("ok");
  });

  test("that is written to all the time is pending", async () => {
    const { copy, original, both, run, onCompare } = await pair(keys);
    await both(orders(10));
    let id = 50;
    await original.insert(late(id));
    await onCompare("lake", () => Promise.all([copy.insert(late(id)), original.insert(late(++id))]));
    expect(await run()).toMatchObject({ status: "pending", incident: null });
  });

  test("with no rows on either side is not healthy", async () => {
    expect(await (await pair(keys)).run()).toMatchObject({
      status: "empty",
      points: [{ detail: expect.stringMatching(/^Neither/) }],
    });
  });

  test("whose copy loses rows is an incident at once", async () => {
    const { copy, both, run } = await pair(keys);
    await both(orders(10));
    await run();
    await copy.run("DELETE FROM orders WHERE id > 7");
    expect(verdicts(await run("2027-01-12T07:00Z")).row_count).toEqual(["anomaly", 3]);
  });
});

describe("a whole table", () => {
  test("that differs on the first run is an incident", async () => {
    const { original, both, run } = await pair(WHOLE);
    await both(orders(10));
    await original.insert(orders(2, DAY, 20));
    expect((await run()).status).toBe("anomaly");
  });

  test("waits for a change of the original, but not for ever", async () => {
    const { original, both, run } = await pair(WHOLE);
    await both(orders(10));
    await run();
    await original.run("UPDATE orders SET amount = 3 WHERE id = 1");
    expect((await run("2027-01-12T12:00Z")).status).toBe("pending");
    expect((await run("2027-01-14T06:00Z")).status).toBe("pending");
    expect(anomalies(await run("2027-01-14T12:00Z"))).toMatchObject([{ detail: expect.stringContaining("is behind") }]);
  });

  test("whose copy keeps changing and never catches up is an incident", async () => {
    const { original, both, run } = await pair(WHOLE);
    await both(orders(10));
    await run();
    await original.insert(orders(50, DAY, 100));
    const statuses: string[] = [];
    for (const date of [13, 14, 15]) {
      await both(orders(1, DAY, date));
      await original.insert(orders(1, DAY, 100 * date));
      statuses.push((await run(`2027-01-${date}T06:00Z`)).status);
    }
    expect(statuses).toEqual(["pending", "pending", "anomaly"]);
  });

  test("that has lost rows is an incident, though both tables go on growing", async () => {
    const { copy, both, run } = await pair(WHOLE);
    await both(orders(10));
    await run();
    await copy.run("DELETE FROM orders WHERE id <= 5");
    await both(orders(20, DAY, 100));
    expect((await run("2027-01-12T07:00Z")).status).toBe("pending");
    await both(orders(20, DAY, 200));
    expect(verdicts(await run("2027-01-12T08:00Z")).row_count).toEqual(["anomaly", 5]);
  });

  test("that has had its load and still differs is an incident", async () => {
    const { copy, original, both, run } = await pair(WHOLE);
    await both(orders(10));
    await run();
    await original.insert(orders(5, DAY, 20));
    expect((await run("2027-01-12T12:00Z")).status).toBe("pending");
    await copy.insert(orders(5, DAY, 20).slice(1));
    expect(verdicts(await run("2027-01-12T18:00Z")).row_count).toEqual(["anomaly", 1]);
  });
});
