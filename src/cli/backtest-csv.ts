import * as z from "zod";
import { backtestArrival, backtestBand } from "../detection/backtest.ts";
import { loadHolidays } from "../detection/holidays.ts";
import { messageOf, UserError } from "../errors.ts";
import { readMeasurementsCsv, readWritesCsv } from "../files/series-csv.ts";
import { defaultableKeys } from "../monitors/keys.ts";
import { silencePoint } from "../monitors/silence-point.ts";
import * as value from "../monitors/values.ts";
import { explainNumber } from "../monitors/words.ts";
import type { Point } from "../series/point.ts";
import { bucketEnd } from "../time/buckets.ts";
import { DAY, MINUTE, SECOND, WEEK } from "../time/duration.ts";

const { timezone, holidays, sensitivity } = defaultableKeys;

const optionsSchema = z.object({
  csv: z.string(),
  type: value.keyword(["volume", "freshness"]).default("volume"),
  bucket: value.bucketWidth.optional(),
  every: value.duration(MINUTE, WEEK).default("15m"),
  timezone,
  holidays,
  sensitivity,
});

export type CsvOptions = Partial<Record<keyof typeof optionsSchema.shape, string>>;

const MAX_POINTS = 2_000_000;

export async function backtestCsv(given: CsvOptions): Promise<Point[]> {
  const { data: options, error } = optionsSchema.safeParse(given);
  if (error) throw new UserError(error.issues.map(({ path, message }) => `--${path.join(".")}: ${message}`).join("\n"));
  const { csv, timezone: zone = "UTC", sensitivity = "medium", holidays: country = "none" } = options;
  const holidays = await (country === "none" ? undefined : loadHolidays(country))?.catch((cause: unknown) => {
    throw new UserError(`--holidays: ${messageOf(cause)}`, { cause });
  });
  const shared = { zone, sensitivity, holidays };

  if (options.type === "freshness") {
    const writes = await readWritesCsv(csv, zone);
    const everyMs = value.durationMs(options.every) ?? MINUTE;
    if (((writes.at(-1) ?? 0) - (writes[0] ?? 0)) / everyMs > MAX_POINTS) {
      throw new UserError(`That is more than ${MAX_POINTS.toLocaleString("en-US")} points. Use a longer --every.`);
    }
    const silences = backtestArrival(writes, everyMs, {
      ...shared,
      pattern: "weekly",
      resolutionMs: 0,
      expectsWrites: true,
    });
    return silences.map((silence) =>
      silencePoint(silence.at, Math.round(silence.at - silence.value * SECOND), silence, zone),
    );
  }

  const grid = { widthMs: value.durationMs(options.bucket) ?? DAY, zone };
  const measurements = await readMeasurementsCsv(csv, zone);
  const tooClose = measurements.find(
    ({ at }, index) => (measurements[index + 1]?.at ?? Infinity) - at < grid.widthMs / 2,
  );
  if (tooClose)
    throw new UserError(
      `Rows near ${new Date(tooClose.at).toISOString()} are closer together than a bucket. Set --bucket to the time that one row covers.`,
    );
  const quantity = measurements.some((measurement) => measurement.value < 0) ? "number" : "count";
  const wording = { unit: quantity, suffix: " rows" } as const;
  return backtestBand(measurements, { ...shared, spacingMs: grid.widthMs, quantity, direction: "both" }).map(
    (judged) => ({
      ...judged,
      until: bucketEnd(judged.at, grid),
      detail: judged.status === "ok" ? undefined : explainNumber(judged.value, judged, wording, zone),
    }),
  );
}
