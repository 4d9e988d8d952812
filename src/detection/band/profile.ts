import { DAY, HOUR, WEEK } from "../../time/duration.ts";
import { offsetAt } from "../../time/zone.ts";
import { isWeekend, modulo, SATURDAY, SUNDAY } from "../calendar.ts";
import { compact, median, remember } from "../numbers.ts";
import type { Moment } from "./moment.ts";
import type { BandSettings } from "./types.ts";

/** The shape of a week: for each slot, its values in the latest weeks, with the level of the time taken out. */
export interface Profile {
  slots: Record<number, number[]>;
  /** The slot being filled, which takes the mean of its buckets when they are narrower than it is. */
  open: { day: number; slot: number; count: number };
  /** For parts of the day seen not to have moved with a clock change: the zone's offset since. */
  localAt: Record<number, number>;
}

/** What a slot's peers say of it. */
export interface Peers {
  usual: number;
  /** Other values that would be no surprise. */
  others: number[];
  /** The share of them that were empty. */
  emptyShare: number;
  /** False when they were borrowed from other days. */
  own: boolean;
}

const WEEKS_KEPT = 7;
const ENOUGH_WEEKS = 3;
const WORKDAYS = [0, 1, 2, 3, 4];
const WEEKEND = [SATURDAY, SUNDAY];

export function startProfile(): Profile {
  return { slots: {}, open: { day: 0, slot: -1, count: 0 }, localAt: {} };
}

/** With `canBeEmpty`, zeros are counted apart and left out of what is usual. */
export function peersOf(profile: Profile, moment: Moment, canBeEmpty: boolean): Peers | undefined {
  const filled = (values: number[]): number[] => (canBeEmpty ? values.filter((value) => value !== 0) : values);
  const values = profile.slots[moment.slot] ?? [];
  const own = filled(values);
  const empties = values.length - own.length;
  // One empty week among others was a fault.
  const emptyShare = empties > 1 || own.length === 0 ? empties / Math.max(1, values.length) : 0;
  if (own.length >= ENOUGH_WEEKS || values.length > ENOUGH_WEEKS)
    return { usual: median(own), others: [], emptyShare, own: true };

  // A slot's first weeks may hold a fault, or a real difference from other days, so both views stand for now.
  const on = (weekdays: number[]): number[] =>
    weekdays.flatMap((weekday) => profile.slots[weekday * moment.parts + moment.part] ?? []);
  const alike = on(isWeekend(moment.day) ? WEEKEND : WORKDAYS);
  if (values.length > 0) {
    const borrowed = filled(filled(alike).length > 0 ? alike : on([...WORKDAYS, ...WEEKEND]));
    const others = borrowed.length > 0 ? [...own, median(borrowed)] : own;
    return { usual: own.length === 2 ? median(others) : median(own), others, emptyShare, own: true };
  }
  if (alike.length === 0) return undefined;
  return { usual: median(filled(alike)), others: [], emptyShare: 1 - filled(alike).length / alike.length, own: false };
}

/** Stands in for peers at a time of the week that has never been seen. */
export function anyPeers({ slots }: Profile): Peers {
  const values = Object.values(slots).map(median);
  return { usual: median(values), others: values, emptyShare: values.includes(0) ? 1 : 0, own: false };
}

/** The usual value of the slot that lies some slots away, if it has one. */
export function usualNear({ slots }: Profile, { slot, parts }: Moment, steps: number): number | undefined {
  const values = slots[modulo(slot + steps, 7 * parts)];
  return values && median(values);
}

/** A job that follows UTC moves when the clocks change. For a month after, this is how many slots away it was. */
export function clockSteps({ localAt }: Profile, at: number, { part, parts }: Moment, { zone }: BandSettings): number {
  const offset = offsetAt(at, zone);
  return parts === 1 || localAt[part] === offset ? 0 : Math.sign(offsetAt(at - 5 * WEEK, zone) - offset);
}

export function keepsLocalTime({ localAt }: Profile, at: number, { part }: Moment, { zone }: BandSettings): void {
  localAt[part] = offsetAt(at, zone);
}

/** The length of a bucket as a share of the usual, which differs when the clocks change inside it. */
export function lengthShare(at: number, { zone, spacingMs, quantity }: BandSettings): number {
  if (spacingMs <= HOUR || spacingMs > DAY || quantity === "percent") return 1;
  return 1 + (offsetAt(at - 1, zone) - offsetAt(at + spacingMs, zone)) / spacingMs;
}

export function learnSlot({ slots, open }: Profile, { day, slot }: Moment, value: number, canBeEmpty: boolean): void {
  const values = (slots[slot] ??= []);
  if (open.day !== day || open.slot !== slot) {
    Object.assign(open, { day, slot, count: 0 });
    remember(values, 0, WEEKS_KEPT);
  }
  if (canBeEmpty && value === 0) return;
  const mean = values.pop() ?? 0;
  values.push(compact(mean + (value - mean) / ++open.count, 5));
}

/** Makes a value the slot's normal at once. */
export function resetSlot({ slots }: Profile, slot: number, value: number): void {
  slots[slot] = Array<number>(ENOUGH_WEEKS + 1).fill(compact(value, 5));
}
