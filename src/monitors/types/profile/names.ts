import { sightings } from "../../../detection/profile/measures.ts";
import { isMissing } from "../../../detection/profile/summary.ts";
import { isGroupName, NAMEABLE } from "../../group-names.ts";
import type { History } from "./history.ts";
import type { Parts } from "./read.ts";

/* The only values that leave a check: those so common, in a column with so few, that they name a group of rows. */

/** Takes in the names that a bucket allows, before it is judged, and forgets those that are no longer allowed. */
export function updateNames(history: History, parts: Parts, hidesValues: (column: string) => boolean): void {
  const names = new Map(history.names.map((name) => [name[1] + name[0], name]));
  for (const [column, own] of parts) {
    const total = own.reduce((sum, { rows }) => sum + rows, 0);
    for (const { value, rows } of own.filter((part) => !isMissing(part))) {
      if (!column || value === undefined || !isGroupName(rows, total)) continue;
      names.set(history.hash(value) + column, [column, history.hash(value), value.slice(0, NAMEABLE.longest)]);
    }
  }
  const allowed = new Map(
    [...new Set([...names.values()].map(([column]) => column))].map((column) => {
      const summaries = history.columns.get(column)?.flatMap(({ summary, flag }) => (flag ? [] : summary)) ?? [];
      const values =
        hidesValues(column) || summaries.some(({ unlisted }) => unlisted) ? undefined : sightings(summaries);
      return [column, values && values.size <= NAMEABLE.mostValues ? values : undefined];
    }),
  );
  history.names = [...names.values()].filter(([column, hash]) => allowed.get(column)?.has(hash));
}

export function nameOfValue({ names }: History, column: string, hash: string): string | undefined {
  return names.find((name) => name[0] === column && name[1] === hash)?.[2];
}
