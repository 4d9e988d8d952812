import { isDeepStrictEqual } from "node:util";
import { dump } from "js-yaml";
import { printable } from "./output.ts";

const isEntries = (value: unknown): value is object[] => Array.isArray(value) && typeof value[0] === "object";
const shown = (value: unknown): string => (value === null ? "(not set)" : JSON.stringify(value));

function entryLines(mark: string, entries: readonly object[], others: readonly object[]): string[] {
  const left = [...others];
  return entries.flatMap((entry) => {
    const twin = left.findIndex((other) => isDeepStrictEqual(other, entry));
    if (twin >= 0 && left.splice(twin, 1).length) return [];
    return `      ${mark} ${dump(JSON.parse(JSON.stringify(entry)), { flowLevel: 0, lineWidth: -1 }).trim()}`;
  });
}

/** How a plan shows a key that changes. Of a list of entries, such as checks, it shows those that go and come. */
export function keyChangeLines(key: string, from: unknown, to: unknown): string[] {
  if (!isEntries(from) && !isEntries(to)) return [printable(`    ${key}: ${shown(from)} → ${shown(to)}`)];
  const [before, after] = [isEntries(from) ? from : [], isEntries(to) ? to : []];
  const lines = [...entryLines("-", before, after), ...entryLines("+", after, before)];
  return [`    ${key}:${lines.length ? "" : " in another order"}`, ...lines].map(printable);
}
