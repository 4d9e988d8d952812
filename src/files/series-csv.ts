import { UserError } from "../errors.ts";
import type { Measurement } from "../series/point.ts";
import { nextClockChange } from "../time/zone.ts";
import { cellError, readCsvColumns } from "./csv-columns.ts";
import { readNumbers } from "./csv-numbers.ts";
import { readTimes } from "./csv-times.ts";

/** A `timestamp,value` file, oldest first, without its unknown values. Times without a zone are read in `zone`. */
export async function readMeasurementsCsv(path: string, zone: string): Promise<Measurement[]> {
  const [timestamps, numbers] = await readCsvColumns(path, ["timestamp", "value"]);
  const times = readTimes(timestamps, zone);
  const values = readNumbers(numbers);
  const rows = times.map((at, row) => ({ at, row, value: values[row] })).sort((a, b) => a.at - b.at);

  const measurements: Measurement[] = [];
  let previousRow = 0;
  for (const { at, row, value } of rows) {
    if (value === undefined) continue;
    if (measurements.at(-1)?.at === at) {
      const skipped = timestamps.cells[row] !== timestamps.cells[previousRow] && nextClockChange(at - 1, at, zone);
      const fix = skipped
        ? `Clocks in ${zone} change then: check the time zone, or give each time its offset.`
        : "Keep one row for each time.";
      throw cellError(timestamps, row, `is the same time as line ${timestamps.lines[previousRow]}. ${fix}`);
    }
    measurements.push({ at, value });
    previousRow = row;
  }
  if (measurements.length === 0) throw new UserError(`${path} has times but no values.`);
  return measurements;
}

/** A `timestamp` file with a row for each write, oldest first. Times without a zone are read in `zone`. */
export async function readWritesCsv(path: string, zone: string): Promise<number[]> {
  const [timestamps] = await readCsvColumns(path, ["timestamp"]);
  return readTimes(timestamps, zone).sort((a, b) => a - b);
}
