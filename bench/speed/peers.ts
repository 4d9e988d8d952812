import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { queryPostgres } from "../../test/support/servers.ts";
import { medians, printTable, Project, runNode, timed, until } from "./support.ts";
import { PEERS, peersWarehouse } from "./warehouses.ts";

const WORKLOADS = {
  one: ["t001"],
  many: Array.from({ length: 100 }, (_, index) => `t${String(index + 1).padStart(3, "0")}`),
  big: ["big"],
};
const COLUMNS = ["id", "created_at", "customer_id", "email", "status", "amount"];
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 9);

/** The same five checks as the peers run, each as a monitor of its own. */
function fiveChecks(name: string) {
  const table = `bench.${name}`;
  return [
    { name: `${name} rows`, type: "volume", table, threshold: { min: 1 } },
    { name: `${name} fresh`, type: "freshness", table, time_column: "created_at", max_staleness: "24h" },
    { name: `${name} customer`, type: "completeness", table, columns: ["customer_id"], threshold: { min: 95 } },
    { name: `${name} email`, type: "completeness", table, columns: ["email"], threshold: { min: 95 } },
    { name: `${name} shape`, type: "schema", table, columns: COLUMNS, allow_new_columns: true },
  ];
}

/** A peer's wall time, or undefined if it is not installed. */
function peerMs(url: string, peer: string, workload: string): number | undefined {
  const { hostname, port, username, password, pathname } = new URL(url);
  const env = {
    ...process.env,
    PGHOST: hostname,
    PGPORT: port,
    PGUSER: username,
    PGPASSWORD: password,
    PGDATABASE: pathname.slice(1),
  };
  const { status, stdout, stderr } = spawnSync("bash", [`${PEERS}/peers.sh`, "run", peer, workload], {
    env,
    encoding: "utf8",
  });
  if (status === 3) return undefined;
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout).wall_s * 1000;
}

function requirePassed(results, count: number): void {
  const passed = results.filter(({ status }) => status === "ok").length;
  if (passed !== count) throw new Error(`${passed} of ${count} checks passed`);
}

async function barePrismaScript(): Promise<string> {
  const outfile = fileURLToPath(new URL("../../node_modules/.cache/bare-prisma.mjs", import.meta.url));
  const entryPoints = [fileURLToPath(new URL("bare-prisma.js", import.meta.url))];
  await build({ entryPoints, outfile, bundle: true, format: "esm", platform: "node", packages: "external" });
  return outfile;
}

/** Table scans that one `tablewatch run` causes, by the server's own counters. */
async function scansOfOneRun(url: string, project: Project): Promise<number> {
  const settled = `SELECT sum(seq_scan)::int AS scans, (SELECT count(*)::int FROM pg_stat_activity WHERE datname = current_database()
    AND backend_type = 'client backend') AS sessions FROM pg_stat_user_tables WHERE schemaname = 'bench'`;
  // A session reports its counts when it ends.
  const read = async (): Promise<number> => {
    await until(async () => (await queryPostgres(url, settled))[0].sessions === 1, 50);
    return (await queryPostgres(url, settled))[0].scans;
  };
  const before = await read();
  await project.command("run", "--json");
  return (await read()) - before;
}

export async function benchPeers(): Promise<void> {
  const url = await peersWarehouse();
  const bare = await barePrismaScript();
  const rows: Record<string, unknown>[] = [];
  for (const [workload, tables] of Object.entries(WORKLOADS)) {
    const monitors = tables.flatMap(fiveChecks);
    const project = new Project({ sources: { warehouse: { url } }, defaults: { schedule: "0 0 1 1 *" }, monitors });
    const firstRun = await project.command("run", "--json");
    const scans = workload === "many" ? await scansOfOneRun(url, project) : undefined;
    const bot = await project.startBot();
    await bot.caughtUp();
    const {
      floor = NaN,
      running = NaN,
      command = NaN,
      prisma,
    } = await medians(ROUNDS, {
      floor: () => Promise.resolve(peerMs(url, "floor", workload) ?? NaN),
      running: () => timed(async () => requirePassed(await bot.runs(), monitors.length)),
      async command() {
        const { ms, stdout } = await project.command("run", "--json");
        requirePassed(JSON.parse(stdout).results, monitors.length);
        return ms;
      },
      ...(workload === "one" && {
        async prisma() {
          const { ms, code } = await runNode([bare, project.storeFile]);
          if (code) throw new Error("The bare Prisma script failed");
          return ms;
        },
      }),
    });
    await bot.stop();
    const others = (process.env.BENCH_OTHERS ?? "soda gx dbt").split(" ").filter(Boolean);
    // A peer's first run is discarded, as tablewatch's is.
    const peers = others.map((peer) => [
      `${peer} × floor`,
      (peerMs(url, peer, workload) && (peerMs(url, peer, workload) ?? NaN) / floor) ?? "not installed",
    ]);
    rows.push({
      workload,
      "floor, ms": floor,
      "running bot, ms": running,
      "× floor": running / floor,
      "tablewatch run, ms": command,
      "run × floor": command / floor,
      "first run, ms": firstRun.ms,
      "bare Prisma, ms": prisma,
      "table scans": scans,
      ...Object.fromEntries(peers),
    });
  }
  printTable("Five checks a table, beside the floor and the peers", rows);
}
