import { readFileSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import Database from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import { teamsRecordsIn } from "../../src/store/chat.ts";
import { countUpTo, readCounter, setCounter } from "../../src/store/coordination.ts";
import { openJobQueue } from "../../src/store/job-queue.ts";
import { dropLease, LEASE_MS, leaseIn, leasesIn, renewLease, takeLease } from "../../src/store/leases.ts";
import { storeAddress } from "../../src/store/store.ts";
import { tablewatch } from "../support/cli.ts";
import { postgresUrl, queryPostgres } from "../support/servers.ts";
import { createWorld, ENGINES } from "../support/world.ts";
import { newStoreUrl, open } from "./support.ts";

describe.each(ENGINES)("on %s", (engine) => {
  test("a query during another caller's transaction neither sees its rows nor shares its rollback", async () => {
    const store = await open(await newStoreUrl(engine));
    let written;
    const hasWritten = new Promise((resolve) => (written = resolve));
    const failing = store.write(async (db) => {
      await setCounter(db, "uncommitted", 1);
      written();
      for (let turn = 0; turn < 20; turn++) await nextTurn();
      throw new Error("changed its mind");
    });
    await hasWritten;
    const beside = Promise.all([readCounter(store.db, "uncommitted"), setCounter(store.db, "acknowledged", 2)]);
    await expect(failing).rejects.toThrow("changed its mind");
    expect((await beside)[0]).toBeUndefined();
    expect([await readCounter(store.db, "uncommitted"), await readCounter(store.db, "acknowledged")]).toEqual([
      undefined,
      2,
    ]);
  });

  test("writers take turns, so none loses an update", async () => {
    const url = await newStoreUrl(engine);
    const first = await open(url);
    // Two SQLite connections in one thread would block each other; two processes are tested below.
    const second = engine === "postgres" ? await open(url) : first;
    const add = (store) => store.write(async (db) => setCounter(db, "n", ((await readCounter(db, "n")) ?? 0) + 1));
    await Promise.all(Array.from({ length: 40 }, (_, index) => add(index % 2 ? first : second)));
    expect(await readCounter(first.db, "n")).toBe(40);
  });

  test("a limit on a counter holds when many reach for it at once", async () => {
    const { db } = await open(await newStoreUrl(engine));
    const counted = await Promise.all(Array.from({ length: 12 }, () => countUpTo(db, "n", 5)));
    expect(counted.filter(Boolean)).toHaveLength(5);
  });

  test("a lease passes on when it runs out or the clock has gone back, and its old holder cannot renew it", async () => {
    const { db } = await open(await newStoreUrl(engine));
    const [a, b] = [
      { key: "work", holder: "a" },
      { key: "work", holder: "b" },
    ];
    const now = 1e12;
    expect([await takeLease(db, a, now), await takeLease(db, b, now + LEASE_MS - 1)]).toEqual([true, false]);
    expect(await takeLease(db, b, now + LEASE_MS)).toBe(true);
    await dropLease(db, b);
    expect(await renewLease(db, a, now + LEASE_MS)).toBe(false);
    expect([await takeLease(db, a, now), await takeLease(db, b, now - 3_600_000)]).toEqual([true, true]);

    await takeLease(db, leaseIn("batch x", "a", [1]), now);
    await takeLease(db, leaseIn("batch x y", "b", [2]), now);
    expect(await leasesIn(db, "batch x", now)).toEqual([{ holder: "a", covers: [1] }]);
  });

  test("processes that start together on a new store migrate it once, and all their runs are kept", async () => {
    const monitors = [{ name: "rows", type: "sql", query: "SELECT 0", threshold: { max: 0 } }];
    const world = await createWorld({ store: engine, config: { monitors } });
    const ran = await Promise.all([1, 2, 3].map(() => tablewatch(world.folder, ["run"], world.env)));
    expect(ran.map(({ code, stderr }) => [code, stderr])).toEqual([
      [0, ""],
      [0, ""],
      [0, ""],
    ]);
    const { db } = (await world.open()).store;
    expect([await db.monitor.count(), await db.run.count()]).toEqual([1, 3]);
  });
});

describe("SQLite", () => {
  test("a full store fails the whole transaction, and works again when there is room", async () => {
    const store = await open(await newStoreUrl("sqlite"));
    await store.db.$queryRawUnsafe("PRAGMA max_page_count = 1");
    const write = () =>
      store.write(async (db) => {
        await setCounter(db, "first half", 1);
        await teamsRecordsIn(db).set("place", "second half", "x".repeat(1e6));
      });
    await expect(write()).rejects.toThrow(/disk is full/);
    expect(await readCounter(store.db, "first half")).toBeUndefined();
    await store.db.$queryRawUnsafe("PRAGMA max_page_count = 100000");
    await write();
    expect(await readCounter(store.db, "first half")).toBe(1);
  });

  test.each([
    ["a store from a newer version", "PRAGMA user_version = 99", /version 99.*Upgrade tablewatch/],
    ["a database that is no store", "CREATE TABLE orders (id)", /not a tablewatch store/],
  ])("%s is refused untouched", async (_, sql, message) => {
    const url = await newStoreUrl("sqlite");
    const file = url.slice("sqlite:".length);
    new Database(file).exec(sql).close();
    const before = readFileSync(file);
    await expect(open(url)).rejects.toThrow(message);
    expect(readFileSync(file).equals(before)).toBe(true);
  });
});

describe.skipIf(!postgresUrl)("PostgreSQL", () => {
  test("a store from a newer version is refused untouched", async () => {
    const url = await newStoreUrl("postgres");
    await queryPostgres(url, 'CREATE SCHEMA tablewatch; CREATE TABLE tablewatch."Migration" AS SELECT 99 AS version');
    await expect(open(url)).rejects.toThrow(/version 99.*Upgrade tablewatch/);
    expect(await queryPostgres(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'tablewatch'")).toHaveLength(1);
  });

  test("an account that owns only its schema is enough, also with options in the URL", async () => {
    const role = `owner_${process.pid}`;
    onTestFinished(async () => void (await queryPostgres(postgresUrl, `DROP ROLE ${role}`)));
    const adminUrl = await newStoreUrl("postgres");
    await queryPostgres(adminUrl, `CREATE ROLE ${role} LOGIN PASSWORD 'pw'; CREATE SCHEMA watch AUTHORIZATION ${role}`);
    const url = Object.assign(new URL(adminUrl), {
      username: role,
      password: "pw",
      search: "schema=watch&options=-c work_mem=8MB",
    });
    const store = await open(url.href);
    await store.write((db) => setCounter(db, "n", 1));
    const { url: plain, schema } = store.address as any;
    const queues = await Promise.all([1, 2].map(() => openJobQueue(plain, schema, console as any)));
    for (const queue of queues) await queue.offer("warehouse");
    expect((await Promise.all(queues.map((queue) => queue.take()))).sort()).toEqual(["warehouse", undefined]);
    for (const queue of queues) await queue.close();
    const schemas = await queryPostgres(adminUrl, "SELECT DISTINCT schemaname FROM pg_tables WHERE tableowner = $1", [
      role,
    ]);
    expect(schemas).toEqual([{ schemaname: "watch" }]);
  });

  test("a store that refuses the login is named without its password", async () => {
    const url = Object.assign(new URL(postgresUrl), { username: "nobody_here", password: "planted" });
    const { message } = await open(url.href).catch((error) => error);
    expect(message).toMatch(/Cannot open the PostgreSQL store/);
    expect(message).not.toContain("planted");
  });
});

test.each(["mysql://user:planted@host/db", "postgres://user:planted@host/db?schema=a;b"])(
  "%s is no store address",
  (url) => {
    expect(() => storeAddress(url, "/")).toThrow(/^(?!.*planted).*TABLEWATCH_STORE_URL must be/);
  },
);
