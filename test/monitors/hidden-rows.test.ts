import { describe, expect, onTestFinished, test } from "vitest";
import { checkSource } from "../../src/doctor/sources.ts";
import { createPostgres, newName, open, tableOf } from "../sources/support.ts";
import { postgresUrl, queryPostgres } from "../support/servers.ts";
import { daily, engineNamed, shop, statusesOf } from "./support.ts";

const QUERY = "SELECT count(*) FROM orders WHERE email IS NULL";
const SECURE = "ALTER TABLE orders ENABLE ROW LEVEL SECURITY";
const NO_NULLS = { threshold: { max: 0 } };
const MONITORS = [
  { type: "sql", query: QUERY, ...NO_NULLS },
  { type: "sql", query: QUERY, table: "orders", ...NO_NULLS },
  {
    type: "sql",
    query: "WITH o AS (SELECT * FROM ONLY public.orders) SELECT count(*) - count(email) FROM o",
    ...NO_NULLS,
  },
  { type: "volume", where: "email IS NULL", ...NO_NULLS },
  { type: "completeness", time_column: "created_at", columns: "email", threshold: { min: 100 } },
];
const all = (expected) => MONITORS.map(() => expected);

/** The monitors read as an account that owns nothing. One order, in France, has no address. */
async function secured(monitors = MONITORS) {
  const role = newName();
  await queryPostgres(postgresUrl, `CREATE ROLE ${role} LOGIN IN ROLE pg_read_all_data`);
  onTestFinished(() => queryPostgres(postgresUrl, `DROP ROLE ${role}`));
  let url = "";
  async function create() {
    const warehouse = await createPostgres();
    return { ...warehouse, url: (url = Object.assign(new URL(warehouse.url), { username: role }).href) };
  }
  const made = await shop(monitors, { engine: { ...engineNamed("PostgreSQL"), create } });
  await made.insert([
    ...daily("2027-01-11", "2027-01-12", 3),
    ...daily("2027-01-11", "2027-01-12", 1, { country: "FR", email: null }),
  ]);
  return { ...made, role, url };
}

describe.skipIf(!postgresUrl)("row-level security", () => {
  test.each([
    ["every row", "", /sees no rows/],
    ["every row by a policy", "CREATE POLICY p ON orders USING (country = 'none')", /sees no rows/],
    ["the failing rows", "CREATE POLICY p ON orders USING (country = 'DE')", /may only be hidden/],
  ])("that hides %s resolves no incident", async (_, policy, words) => {
    const { sql, runAll, world } = await secured();
    expect(statusesOf(await runAll())).toEqual(all("anomaly"));
    await sql(`${SECURE}; ${policy}`);
    for (const at of ["07:00", "08:00"])
      expect(await runAll(`2027-01-12T${at}Z`)).toMatchObject(
        all({ error: expect.stringMatching(words), incident: { state: "open" } }),
      );
    expect(world.hook.types()).not.toContain("incident.resolved");
    await sql("CREATE POLICY everything ON orders USING (true); UPDATE orders SET email = 'a'");
    const results = await runAll("2027-01-12T09:00Z");
    expect(results).toMatchObject(all({ status: "ok", incident: { state: "resolved" } }));
    expect(results.flatMap(({ notes }) => notes ?? [])).toEqual([]);
  });

  test("that was there all along is named on the card, and lets a repair resolve", async () => {
    const { sql, runAll } = await secured();
    await sql(`${SECURE}; CREATE POLICY p ON orders USING (country = 'FR')`);
    const notes = [expect.stringMatching(/may hide rows of public\.orders/)];
    expect(await runAll()).toMatchObject(all({ status: "anomaly", notes }));
    await sql("UPDATE orders SET email = 'a'");
    expect(await runAll("2027-01-12T07:00Z")).toMatchObject(
      all({ status: "ok", incident: { state: "resolved" }, notes }),
    );
    await sql("UPDATE orders SET country = 'DE'");
    expect(statusesOf(await runAll("2027-01-12T08:00Z"))).toEqual(all(expect.stringMatching(/sees no rows/)));
  });

  test("is named by doctor, for a monitor's table and for a query's", async () => {
    const { sql, url } = await secured([]);
    await sql(SECURE);
    for (const [tables, queries] of [
      [["orders"], []],
      [[], [QUERY]],
    ]) {
      const outcomes = await checkSource(open(url), tables, queries);
      expect(outcomes).toContainEqual({
        status: "warning",
        detail: expect.stringMatching(/may hide rows of public\.orders/),
      });
      expect(JSON.stringify(outcomes)).not.toContain("could read");
    }
  });

  test("is found exactly where the server hides rows", async () => {
    const { sql, url, role } = await secured([]);
    const source = open(url);
    await sql(`${SECURE}; CREATE VIEW as_owner AS TABLE orders;
      CREATE VIEW as_reader WITH (security_invoker = on) AS TABLE orders; CREATE VIEW nested AS TABLE as_reader`);
    for (const change of [
      "SELECT 1",
      "CREATE POLICY writes ON orders FOR UPDATE USING (true)",
      "CREATE POLICY others ON orders TO postgres USING (true)",
      "CREATE POLICY readers ON orders TO pg_read_all_data USING (true)",
      "CREATE POLICY narrow ON orders AS RESTRICTIVE USING (country = 'DE')",
      `ALTER TABLE orders OWNER TO ${role}`,
      "ALTER TABLE orders FORCE ROW LEVEL SECURITY",
      `ALTER ROLE ${role} BYPASSRLS`,
    ]) {
      await sql(change);
      for (const name of ["orders", "as_owner", "as_reader", "nested"]) {
        const hides = (await queryPostgres(url, `TABLE ${name}`)).length < 4;
        expect([change, name, "rowPolicy" in (await tableOf(source, name))]).toEqual([change, name, hides]);
      }
    }
  });
});
