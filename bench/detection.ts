// The speed of the learned detectors: npx tsx bench/detection.ts
import { cpus } from "node:os";
import { type ArrivalSettings, judgeSilence, learnWrite, startArrival } from "../src/detection/arrival.ts";
import { backtestArrival, backtestBand } from "../src/detection/backtest.ts";
import { type BandSettings, judgeBand, learnBand, startBand } from "../src/detection/band.ts";
import { loadHolidays } from "../src/detection/holidays.ts";
import type { Measurement } from "../src/series/point.ts";
import { DAY, HOUR, MINUTE } from "../src/time/duration.ts";
import { buckets, chance, every, writes } from "../test/detection/series.ts";

const MONITORS = 5000;
const zone = "America/New_York";
const holidays = await loadHolidays("US");
const { about, uniform } = chance();
const rows: Record<string, { ms: number; goalMs: number | string }> = {};

/** The median of five runs, in milliseconds of CPU time for each of `times` calls. */
function time(name: string, goalMs: number | undefined, times: number, run: () => unknown) {
  const runs = Array.from({ length: 5 }, () => {
    const start = process.cpuUsage();
    for (let call = 0; call < times; call++) run();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000 / times;
  });
  const ms = Number(runs.sort((a, b) => a - b)[2]?.toPrecision(2));
  rows[name] = { ms, goalMs: goalMs ?? "" };
  if (ms > (goalMs ?? Infinity)) process.exitCode = 1;
}

for (const [name, spacingMs] of [
  ["hourly", HOUR],
  ["daily", DAY],
] as const) {
  const settings: BandSettings = {
    zone,
    spacingMs,
    quantity: "count",
    sensitivity: "medium",
    direction: "both",
    holidays,
  };
  const year = buckets(
    365,
    ({ hour, weekday }) => about((weekday < 5 ? 900 : 300) * (1 + Math.min(hour, 24 - hour)), 0.08),
    spacingMs,
    zone,
  );
  const fold = (model: ReturnType<typeof startBand>, samples: Measurement[]) => {
    for (const sample of samples) learnBand(model, sample, judgeBand(model, sample, settings), settings);
    return model;
  };
  const [model, latest] = [fold(startBand(), year.slice(0, -30)), year.slice(-30)];
  const checkpoint = JSON.stringify(model);
  time(`band, ${name}: judge a point`, 0.5, 10_000, () => judgeBand(model, latest[0] as Measurement, settings));
  time(`band, ${name}: backtest a year`, 1000, 1, () => backtestBand(year, settings));
  time(`band, ${name}: ${MONITORS} × (parse ${checkpoint.length} bytes, fold 30 points)`, undefined, 1, () => {
    for (let monitor = 0; monitor < MONITORS; monitor++) fold(JSON.parse(checkpoint), latest);
  });
}

for (const [name, hours] of [
  ["stream", every(0.25)],
  ["hourly", every(1)],
  ["daily", [3]],
] as const) {
  const settings: ArrivalSettings = { zone, sensitivity: "medium", pattern: "weekly", resolutionMs: 0, holidays };
  const year = writes(365, () => hours.map((hour) => hour + uniform() / 5), zone).sort((a, b) => a - b);
  const model = startArrival();
  for (const at of year) learnWrite(model, at);
  const [checkpoint, now] = [JSON.stringify(model), (year.at(-1) ?? 0) + MINUTE];
  time(`arrival, ${name}: parse ${checkpoint.length} bytes, judge`, 0.5, 1000, () =>
    judgeSilence(JSON.parse(checkpoint), now, settings),
  );
  time(`arrival, ${name}: backtest a year, every 15 minutes`, undefined, 1, () =>
    backtestArrival(year, 15 * MINUTE, settings),
  );
}

console.log(`${cpus()[0]?.model}, Node ${process.version}`);
console.table(rows);
