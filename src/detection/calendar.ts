import { DAY } from "../time/duration.ts";
import type { Holidays } from "./holidays.ts";

// Days are whole days of wall time since the epoch, and weekdays run from Monday, 0, to Sunday, 6.

export const WEEKDAYS = ["Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays"];
export const DAYS_A_WEEK = 7;
export const MONDAY = 0;
const THURSDAY = 3;
export const SATURDAY = 5;
export const SUNDAY = 6;

export const modulo = (value: number, divisor: number): number => ((value % divisor) + divisor) % divisor;

export const weekdayOf = (day: number): number => modulo(day + THURSDAY, DAYS_A_WEEK);

export const isWeekend = (day: number): boolean => weekdayOf(day) >= SATURDAY;

export const isWorkday = (day: number, holidays?: Holidays): boolean => !isWeekend(day) && !holidays?.(day);

/** The first day of the month that lies `months` after the one that holds a day. */
export function monthStart(day: number, months = 0): number {
  const date = new Date(day * DAY);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + months) / DAY;
}

/** The day itself if it is a working day, or else the nearest one after it (step 1) or before it (step -1). */
export function nearestWorkday(day: number, step: 1 | -1, holidays?: Holidays): number {
  return isWorkday(day, holidays) ? day : nearestWorkday(day + step, step, holidays);
}

/** `09:05` for a wall time. */
export const clockTime = (wall: number): string => new Date(modulo(wall, DAY)).toISOString().slice(11, 16);
