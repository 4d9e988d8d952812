// How long App Home takes to build in a large store: npx tsx bench/home.ts
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { homeCard } from "../src/actions/home.ts";
import { openApp } from "../src/app.ts";
import { loadConfig } from "../src/config/load.ts";
import { newMonitor } from "../src/monitors/changes.ts";
import { applyRun, resolve } from "../src/incidents/transitions.ts";
import { saveIncidents } from "../src/store/incidents.ts";
import { saveMonitors } from "../src/store/monitors.ts";
import { HOUR } from "../src/time/duration.ts";

const [MONITORS, OPEN, RESOLVED, ROUNDS] = [10_000, 500, 20_000, 15];

const folder = await mkdtemp(join(tmpdir(), "tablewatch-home-"));
await writeFile(join(folder, "tablewatch.yml"), 'sources: { warehouse: { url: "sqlite:warehouse.db" } }');
const app = await openApp(await loadConfig(join(folder, "tablewatch.yml"), process.env), pino({ level: "silent" }));
const now = app.now();
const monitors = Array.from({ length: MONITORS }, (_, at) =>
  newMonitor({ name: `m${at}`, type: "volume", source: "warehouse", table: `raw.t${at % 2000}` }, "chat", null, now),
);
const incidents = Array.from({ length: OPEN + RESOLVED }, (_, index) => {
  const at = now - index * 60_000;
  const points = [1, 2, 3].map((back) => {
    return { at: at - back * HOUR, until: at - (back - 1) * HOUR, value: 0, low: 10, status: "anomaly" as const };
  });
  const monitorId = monitors[index % MONITORS]?.id ?? "";
  const incident = applyRun(undefined, {
    monitorId,
    source: "warehouse",
    now: at,
    points,
    isPresent: true,
    newId: () => `i${index}`,
  });
  if (!incident) throw new Error("No incident opened");
  if (index < OPEN) return incident;
  const [state, resolution] = index % 2 ? (["passed", "recovered"] as const) : (["repaired", "repaired"] as const);
  const anomalies = incident.anomalies.map((anomaly) => ({ ...anomaly, state }));
  return resolve({ ...incident, anomalies }, at, resolution);
});
await app.store.write(async (db) => {
  await saveMonitors(db, monitors, "bench", now);
  await saveIncidents(db, incidents);
});

const [walls, cpus]: [number[], number[]] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  const [startedAt, cpu] = [performance.now(), process.cpuUsage()];
  await homeCard(app, { id: "slack:U1", name: "Editor", standing: "admin" });
  const { user, system } = process.cpuUsage(cpu);
  walls.push(performance.now() - startedAt);
  cpus.push((user + system) / 1000);
}
const median = (times: number[]): string => `${times.toSorted((a, b) => a - b)[ROUNDS >> 1]?.toFixed(0)} ms`;
console.log(`Home with ${MONITORS} monitors, ${OPEN} open and ${RESOLVED} resolved incidents`);
console.log(`median ${median(walls)}, of CPU ${median(cpus)}; first ${walls[0]?.toFixed(0)} ms`);
await app.close();
await rm(folder, { recursive: true });
