import express, { type Router } from "express";
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import { promptly } from "../operations/watchdog.ts";
import type { Uses } from "../services.ts";
import { countUnresolved } from "../store/incidents.ts";
import { outboxBacklog } from "../store/outbox.ts";
import { countByStatus, earliestSlot } from "../store/vitals.ts";
import { SECOND } from "../time/duration.ts";

// Its observers cannot be stopped, so a process has one.
const processRegistry = new Registry();
collectDefaultMetrics({ register: processRegistry });

function about(registry: Registry, name: string, help: string, ...labelNames: string[]) {
  return { name: `tablewatch_${name}`, help, labelNames, registers: [registry] };
}

/** What this process has done. */
function countWork({ events }: Uses<"events">): Registry {
  const registry = new Registry();
  const runs = new Counter(about(registry, "runs_total", "Runs recorded.", "source", "status"));
  const billed = new Counter(about(registry, "billed_bytes_total", "Bytes that checks were billed for.", "source"));
  const queries = new Histogram({
    ...about(registry, "query_duration_seconds", "Time that checks' statements took.", "source"),
    buckets: [0.01, 0.05, 0.25, 1, 5, 15, 60, 300],
  });
  events.on("committed", (results) => {
    for (const { monitor, status } of results) runs.inc({ source: monitor.spec.source, status });
  });
  events.on("spent", (source, { durationMs, bytesBilled }) => {
    queries.observe({ source }, durationMs / SECOND);
    if (bytesBilled) billed.inc({ source }, bytesBilled);
  });
  return registry;
}

/** What the store says now, the same on every replica. Without the store these are absent, never stale. */
async function readStore({ store: { db }, now }: Uses<"now" | "store">): Promise<Registry> {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labels: string[]): Gauge =>
    new Gauge(about(registry, name, help, ...labels));
  const secondsSince = (at: number | undefined): number => Math.max(0, now() - (at ?? Infinity)) / SECOND;
  const reading = Promise.all([earliestSlot(db), outboxBacklog(db), countByStatus(db), countUnresolved(db)]);
  const read = await promptly(reading);
  gauge("store_up", "Whether the store answered.").set(read ? 1 : 0);
  if (!read) return registry;
  const [slotAt, outbox, statuses, incidents] = read;
  gauge("schedule_lag_seconds", "How long the most overdue monitor has been due.").set(secondsSince(slotAt));
  gauge("outbox_pending", "Deliveries waiting to be sent.").set(outbox.pending);
  gauge("outbox_failed", "Deliveries that were given up on.").set(outbox.failed);
  gauge("outbox_age_seconds", "How long the oldest delivery has waited.").set(secondsSince(outbox.oldestAt));
  gauge("incidents_unresolved", "Incidents that are open or acknowledged.").set(incidents);
  const monitors = gauge("monitors", "Monitors by the status of their last run.", "status");
  for (const { status, count } of statuses) monitors.set({ status: status ?? "not_run" }, count);
  return registry;
}

export function metricsRouter(app: Uses<"events" | "now" | "store">): Router {
  const work = countWork(app);
  return express.Router().get("/metrics", async (_request, response) => {
    const all = Registry.merge([work, await readStore(app), processRegistry]);
    response.type(all.contentType).send(await all.metrics());
  });
}
