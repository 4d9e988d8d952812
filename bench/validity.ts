// What validity checks cost on PostgreSQL, through the bot and the command, beside psql.
import { execFile, execFileSync } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { createPostgresDatabase, postgresUrl, queryPostgres } from "../test/support/servers.ts";
import { medians, printTable, Project, timed } from "./speed/support.ts";

const ROWS = Number(process.env.BENCH_ROWS ?? 5_000_000);
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
const CUSTOMERS = 100_000;

/** All rows are from yesterday, so that a run by row time reads as many as a run of the whole table. */
const TABLES = `
CREATE UNLOGGED TABLE customers AS SELECT id FROM generate_series(1, ${CUSTOMERS}) id;
ALTER TABLE customers ADD PRIMARY KEY (id);
CREATE UNLOGGED TABLE orders AS SELECT id,
  date_trunc('day', now(), 'UTC') - interval '24 hours' * (1 - (id - 1)::float8 / ${ROWS}) AS created_at,
  1 + (id::bigint * 7919 % ${CUSTOMERS})::int AS customer_id, (ARRAY['paid', 'open', 'refunded'])[1 + id % 3] AS status,
  (ARRAY['web', 'app'])[1 + id % 2] AS channel, 'u' || id % ${CUSTOMERS} || '@example.com' AS email,
  (id % 9000)::numeric / 100 AS amount, 1 + id % 9 AS quantity, id % 50 AS discount
FROM generate_series(1, ${ROWS}) id;
CREATE INDEX ON orders (created_at)`;

const ROW_CHECKS = [
  ..."id created_at customer_id status channel email amount quantity"
    .split(" ")
    .map((column) => ({ column, not_null: true })),
  { column: "status", in: ["paid", "open", "refunded"] },
  { column: "channel", in: ["web", "app"] },
  { column: "customer_id", not_in: [0, -1] },
  { column: "email", not_in: ["", "N/A"] },
  { column: "email", matches: "^[^@]+@[^@]+$" },
  { column: "amount", min: 0, max: 10_000 },
  { column: "quantity", above: 0 },
  { column: "discount", min: 0, below: 100 },
  { column: "created_at", min: "2020-01-01" },
  { holds: "amount >= 0 OR status = 'refunded'" },
  { holds: "discount < 100 * quantity" },
  { column: "quantity", max: 100, where: "channel = 'app'" },
];

/** Without `byHand`, psql gets the statements that the monitor sent. */
const CASES = [
  { name: "20 row checks", checks: ROW_CHECKS },
  {
    name: "unique",
    checks: [{ column: "id", unique: true }],
    byHand: "SELECT count(*) FROM (SELECT id FROM orders WHERE id IS NOT NULL GROUP BY id HAVING count(*) > 1) repeats",
  },
  {
    name: "references",
    checks: [{ column: "customer_id", references: "customers.id" }],
    byHand: `SELECT count(*) FROM orders o
      WHERE customer_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM customers c WHERE c.id = o.customer_id)`,
  },
].filter(({ name }) => name.includes(process.argv[2] ?? ""));

async function measure(url: string, { name, checks, byHand }: (typeof CASES)[number], time_column?: string) {
  const monitor = { name, type: "validity", table: "orders", time_column, schedule: "on_demand", checks };
  const project = new Project({ sources: { w: { url, timeout: "10m" } }, monitors: [monitor] });
  const bot = await project.startBot();
  const viaBot = async () => {
    const [result] = await bot.runs();
    if (result.status !== "ok") throw new Error(`The run was ${result.status}: ${result.error}`);
  };
  try {
    await viaBot();
    await viaBot();
    const { cost } = JSON.parse(project.readStore("SELECT progress FROM MonitorState"));
    const psql = join(execFileSync("pg_config", ["--bindir"]).toString().trim(), "psql");
    const input = `SET jit = off; ${byHand ?? cost.sql}`;
    const times = await medians(ROUNDS, {
      bot: () => timed(viaBot),
      command: async () => (await project.command("run")).ms,
      // A blocked loop would miss that the bot has closed its idle connection.
      psql: () => timed(() => promisify(execFile)(psql, [url, "-qAtX", "-v", "ON_ERROR_STOP=1", "-c", input])),
    });
    const { bot: botMs = NaN, command = NaN, psql: psqlMs = NaN } = times;
    return {
      ...{ checks: name, "row time": time_column ? "yes" : "no", statements: cost.statements },
      ...{ "psql runs": byHand ? "SQL by hand" : "the same statement", "psql, ms": psqlMs },
      ...{ "bot, ms": botMs, "bot / psql": botMs / psqlMs, "run, ms": command, "run / psql": command / psqlMs },
    };
  } finally {
    await bot.stop();
  }
}

if (!postgresUrl) throw new Error("Set TEST_POSTGRES_URL to a throwaway server.");
// Each project cleans up when the process exits.
process.setMaxListeners(20);
const database = await createPostgresDatabase();
try {
  await queryPostgres(database.url, TABLES);
  await queryPostgres(database.url, "VACUUM ANALYZE");
  const results: Record<string, unknown>[] = [];
  for (const each of CASES)
    for (const time of [undefined, "created_at"]) results.push(await measure(database.url, each, time));
  printTable(`Validity on ${ROWS.toLocaleString("en-US")} rows in PostgreSQL`, results);
} finally {
  await database.drop();
}
