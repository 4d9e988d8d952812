import { DAY, HOUR, MINUTE, SECOND } from "../time/duration.ts";
import { fromWall, offsetAt, toWall } from "../time/zone.ts";
import { cellError, type CsvColumn } from "./csv-columns.ts";

// Patterns and not luxon, which takes several seconds over a year of minutes.
const TIMESTAMP =
  /^(.{6,30}?)(?:(?:T|,?\s+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s?([AP]M)?\s?(Z|UTC|GMT)?(?:([-+])(\d\d)(?::?([0-5]\d))?)?)?$/i;
const DATES = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)$/,
  /^(?<year>(?:19|20)\d\d)(?<month>\d\d)(?<day>\d\d)$/,
  /^(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4})$/,
  /^(?<day>\d\d?)[- ](?<month>[a-z]{3,9})[- ](?<year>\d{4})$/i,
  /^(?<month>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4})$/i,
];
const EITHER_ORDER = /^(\d\d?)[-/](\d\d?)[-/](\d{4})(?!\d)/;
const EPOCH = /^(?:(\d{9,10}(?:\.\d+)?)|\d{12,13})$/;
const MONTHS = "january february march april may june july august september october november december".split(" ");
const FIX = "Write it like 2024-01-31 or 2024-01-31T09:30:00Z.";

/** What a cell says: an instant, or what the zone's clocks showed. */
interface CellTime {
  time: number;
  isWall: boolean;
}

/** Whether 01/02/2024 is in February. Some date in the column has to settle it, with a day past the 12th. */
function isDayFirst(column: CsvColumn): boolean {
  let doubtful: number | undefined;
  for (const [row, cell] of column.cells.entries()) {
    const [, first, second] = EITHER_ORDER.exec(cell)?.map(Number) ?? [];
    if (first === undefined || second === undefined) continue;
    if (first > 12 || second > 12) return first > 12;
    if (first !== second) doubtful ??= row;
  }
  if (doubtful === undefined) return false;
  throw cellError(column, doubtful, `could have the day or the month first. ${FIX}`);
}

function readDate(text: string, dayFirst: boolean): number {
  const date = text.replace(EITHER_ORDER, dayFirst ? "$3-$2-$1" : "$3-$1-$2");
  const { year, month = "", day } = DATES.find((pattern) => pattern.test(date))?.exec(date)?.groups ?? {};
  const monthIndex = /\d/.test(month) ? +month - 1 : MONTHS.findIndex((name) => name.startsWith(month.toLowerCase()));
  const midnight = new Date(Date.UTC(Number(year), monthIndex, Number(day)));
  // Date.UTC would take 30 February for a day in March.
  return midnight.getUTCMonth() === monthIndex && Number(year) >= 1000 ? midnight.getTime() : NaN;
}

function readCells(column: CsvColumn): CellTime[] {
  const dayFirst = isDayFirst(column);
  let [lastDate, midnight] = ["", NaN];
  return column.cells.map((cell, row) => {
    const epoch = EPOCH.exec(cell);
    if (epoch) return { time: Math.round(Number(cell) * (epoch[1] ? SECOND : 1)), isWall: false };

    const [, date = "", hour = 0, minute = 0, second = 0, fraction, half, utc, sign, aheadHours = 0, aheadMinutes = 0] =
      TIMESTAMP.exec(cell) ?? [];
    if (date !== lastDate) [lastDate, midnight] = [date, readDate(date, dayFirst)];
    if (Number.isNaN(midnight) || +hour > (half ? 12 : 23) || +minute > 59 || +second > 59 || +aheadHours > 15) {
      throw cellError(column, row, `is not a date or time. ${FIX}`);
    }
    const hours = half ? (+hour % 12) + (half.toUpperCase() === "PM" ? 12 : 0) : +hour;
    const ms = fraction ? Number(fraction.padEnd(3, "0").slice(0, 3)) : 0;
    const ahead = (sign === "-" ? -1 : 1) * (+aheadHours * HOUR + +aheadMinutes * MINUTE);
    return { time: midnight + hours * HOUR + +minute * MINUTE + +second * SECOND + ms - ahead, isWall: !utc && !sign };
  });
}

/**
 * The column's instants, in the file's order. In the hour that clocks repeat, a time without a zone belongs to the
 * second pass if it was seen before, or once the file has stepped back within that hour.
 */
export function readTimes(column: CsvColumn, zone: string): number[] {
  const times = readCells(column);
  const newestFirst = (times[0]?.time ?? 0) > (times.at(-1)?.time ?? 0);
  if (newestFirst) times.reverse();

  const seen = new Set<number>();
  let [previous, steppedBack] = [-Infinity, false];
  const instants = times.map(({ time, isWall }) => {
    if (!isWall) return time;
    const first = fromWall(time, zone);
    const second = time - offsetAt(time + DAY, zone);
    if (second <= first || toWall(second, zone) !== time) return first;
    steppedBack = Math.abs(time - previous) < second - first && (steppedBack || time < previous);
    previous = time;
    const instant = steppedBack || seen.has(time) ? second : first;
    seen.add(time);
    return instant;
  });
  return newestFirst ? instants.reverse() : instants;
}
