import { DAY, HOUR } from "../../time/duration.ts";
import { toWall } from "../../time/zone.ts";
import { clockTime, isWorkday, monthStart, nearestWorkday, weekdayOf, WEEKDAYS } from "../calendar.ts";
import type { Holidays } from "../holidays.ts";
import { clamp } from "../numbers.ts";
import type { BandSettings } from "./types.ts";

/** A kind of day that comes back less often than weekly. */
export interface Occasion {
  key: string;
  basis: string;
  /** False when the same job might as well run on a neighbouring day, as when the 1st is a Sunday. */
  certain: boolean;
}

interface DayFacts {
  /** The days between two holidays of one week count as holidays; "near" is the day before or after one. */
  holiday: "on" | "between" | "near" | undefined;
  occasions: Occasion[];
}

/** Where a time falls in the calendar. A day is cut into parts of an hour or more; a slot is a part of a weekday. */
export interface Moment extends DayFacts {
  day: number;
  weekday: number;
  hour: number;
  part: number;
  parts: number;
  slot: number;
}

function holidayOf(day: number, holidays: Holidays): DayFacts["holiday"] {
  if (holidays(day)) return "on";
  const distance = (step: number): number => [1, 2, 3, 4, 5, 6].find((days) => holidays(day + step * days)) ?? 7;
  const [since, until] = [distance(-1), distance(1)];
  if (since + until <= 7) return "between";
  return Math.min(since, until) === 1 ? "near" : undefined;
}

function monthOccasion(day: number, holidays?: Holidays): Occasion {
  const [first, last] = [monthStart(day), monthStart(day, 1) - 1];
  const certain = isWorkday(day, holidays);
  if (day === first || day === nearestWorkday(first, 1, holidays)) {
    return { key: "start", basis: "First days of the month", certain: certain && day === first };
  }
  if (day === last || day === nearestWorkday(last, -1, holidays)) {
    return { key: "end", basis: "Last days of the month", certain: certain && day === last };
  }
  const key = String(last - day < 3 ? day - last : day - first + 1);
  return { key, basis: "These days of the month", certain };
}

const NO_HOLIDAYS: Holidays = () => undefined;
const HOLIDAY: Occasion = { key: "holiday", basis: "Public holidays", certain: false };
const factsByCalendar = new WeakMap<Holidays, Map<number, DayFacts>>();

function factsOf(day: number, holidays = NO_HOLIDAYS): DayFacts {
  let days = factsByCalendar.get(holidays);
  if (!days) factsByCalendar.set(holidays, (days = new Map<number, DayFacts>()));
  let facts = days.get(day);
  if (!facts) {
    const holiday = holidayOf(day, holidays);
    facts = { holiday, occasions: [monthOccasion(day, holidays), ...(holiday === "on" ? [HOLIDAY] : [])] };
    days.set(day, facts);
  }
  return facts;
}

/** Buckets of several days have no occasions, and a holiday inside one only loosens it. */
function factsOfSpan(day: number, { spacingMs, holidays }: BandSettings): DayFacts {
  const days = Array.from({ length: Math.round(spacingMs / DAY) }, (_, index) => day + index);
  return { holiday: days.length < 14 && days.some((each) => holidays?.(each)) ? "near" : undefined, occasions: [] };
}

export function momentOf(at: number, settings: BandSettings): Moment {
  const wall = toWall(at, settings.zone);
  const day = Math.floor(wall / DAY);
  const hour = (wall - day * DAY) / HOUR;
  const parts = clamp(Math.round(DAY / settings.spacingMs), 1, 24);
  const part = Math.floor((hour * parts) / 24);
  const weekday = weekdayOf(day);
  const { holiday, occasions } =
    settings.spacingMs < 2 * DAY ? factsOf(day, settings.holidays) : factsOfSpan(day, settings);
  return { day, weekday, hour, part, parts, slot: weekday * parts + part, holiday, occasions };
}

const hoursByParts: string[][] = [];

/** "Tuesdays 09:00–10:00", or the same hours of other days than the moment's weekday. */
export function describePeers({ weekday, part, parts }: Moment, days = WEEKDAYS[weekday] ?? ""): string {
  if (parts === 1) return days;
  const edge = (index: number): string => clockTime((index * DAY) / parts);
  return `${days} ${((hoursByParts[parts] ??= [])[part] ??= `${edge(part)}–${edge(part + 1)}`)}`;
}
