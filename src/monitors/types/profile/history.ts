import { createHmac, randomBytes } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Statistic } from "../../../detection/profile/measures.ts";
import type { Summary } from "../../../detection/profile/summary.ts";
import { groupBy } from "../../../lists.ts";
import { seriesKey, type Group } from "../../../series/point.ts";
import { seriesIn, type SeriesSet } from "../../../series/series.ts";

/*
 * A profile's model is its columns' recent summaries: every verdict is worked out from them afresh. A series for each
 * measure would be thirty times the size.
 */

/** One column in one bucket, or in one load of a table with no row time. It is stored as JSON, so rename no key. */
export interface Entry {
  /** Empty for whole rows. */
  column: string;
  at: number;
  /** All of the bucket's rows, sampled or not. */
  rows: number;
  summary: Summary;
  /** Its bucket was still filling. */
  isPartial?: boolean;
  /** What was out of bounds, and the column of the finding that reported it. */
  flag?: { statistic: Statistic; lead: string };
  /** The summary's span, as wide as late rows made it look before they came. */
  earlySpan?: number;
}

/** A value that channels may see, by its column and hash. */
type Name = [column: string, hash: string, value: string];

interface Page {
  salt: string;
  entries: Entry[];
  names?: Name[];
}

/** Buckets that runs still change are kept apart, so that the rest is written once a bucket. */
const RECENT_BUCKETS = 6;
const PAGES = ["summaries", "summaries, recent"] as const;
const HASH_LENGTH = 7;

function unpack(packed: string | undefined): Page | undefined {
  return packed ? (JSON.parse(inflateRawSync(Buffer.from(packed, "base64")).toString()) as Page) : undefined;
}

/** A stored entry is never changed, only replaced. */
function isSame(page: Page, stored: Page | undefined): boolean {
  const entries = new Set(stored?.entries);
  return !page.names && entries.size === page.entries.length && page.entries.every((entry) => entries.has(entry));
}

/** One group's summaries. */
export class History {
  readonly group: Group;
  /** By column, oldest first. */
  readonly columns: Map<string, Entry[]>;
  names: Name[];
  readonly #series: SeriesSet;
  readonly #stored: (Page | undefined)[];
  readonly #salt: string;
  readonly #hashes = new Map<string, string>();

  /** Leaves out what is later than `now`, as after a clock that was ahead. */
  constructor(series: SeriesSet, group: Group, now: number) {
    this.#stored = PAGES.map((statistic) => unpack(series.get(seriesKey({ group, statistic }))?.checkpoint));
    const pages = this.#stored.flatMap((page) => page ?? []);
    const entries = pages.flatMap((page) => page.entries).filter(({ at }) => at <= now);
    this.group = group;
    this.columns = groupBy(entries, ({ column }) => column);
    this.names = pages.flatMap(({ names }) => names ?? []);
    this.#series = series;
    this.#salt = pages[0]?.salt ?? randomBytes(16).toString("base64");
  }

  readonly hash = (value: string): string => {
    const known = this.#hashes.get(value);
    if (known) return known;
    const hash = createHmac("sha256", this.#salt).update(value).digest("base64").slice(0, HASH_LENGTH);
    this.#hashes.set(value, hash);
    return hash;
  };

  /** The instants of its entries, oldest first. */
  instants(): number[] {
    const instants = new Set<number>();
    for (const entries of this.columns.values()) for (const { at } of entries) instants.add(at);
    return [...instants].sort((a, b) => a - b);
  }

  /** Adds an entry, in place of the one at its instant. */
  put(entry: Entry): void {
    const others = this.columns.get(entry.column)?.filter(({ at }) => at !== entry.at) ?? [];
    this.columns.set(entry.column, others.toSpliced(others.findLastIndex(({ at }) => at < entry.at) + 1, 0, entry));
  }

  keep(select: (entries: Entry[], column: string) => Entry[]): void {
    for (const [column, entries] of this.columns) {
      const kept = select(entries, column);
      if (kept.length) this.columns.set(column, kept);
      else this.columns.delete(column);
    }
  }

  save(): void {
    const entries = [...this.columns.values()].flat();
    const recentAt = this.instants().at(-RECENT_BUCKETS) ?? -Infinity;
    const pages: Page[] = [
      { salt: this.#salt, entries: entries.filter(({ at }) => at < recentAt) },
      { salt: this.#salt, entries: entries.filter(({ at }) => at >= recentAt), names: this.names },
    ];
    pages.forEach((page, index) => {
      if (isSame(page, this.#stored[index])) return;
      const series = seriesIn(this.#series, { group: this.group, statistic: PAGES[index] });
      series.checkpoint = deflateRawSync(JSON.stringify(page)).toString("base64");
      series.changed = true;
    });
  }
}
