/** A step in a build. One without a `table`, such as an ephemeral model, passes its parents on. */
export interface Step {
  table?: string;
  parents: Step[];
  /** The last walk that came by. Marks are several times faster than a set for each walk in a deep project. */
  reachedFrom?: Step;
}

function tablesAbove(start: Step): string[] {
  const queue = [start];
  const tables: string[] = [];
  for (const step of queue) {
    for (const parent of step.parents) {
      if (parent.reachedFrom === start) continue;
      parent.reachedFrom = start;
      queue.push(parent);
      if (parent.table !== undefined && parent.table !== start.table) tables.push(parent.table);
    }
  }
  return tables;
}

/** For each table, every table that it is built from, nearest first. Cycles are harmless. */
export function upstreamTables(steps: readonly Step[]): Map<string, string[]> {
  const upstream = new Map<string, string[]>();
  let namesRepeat = false;
  for (const step of steps) {
    if (step.table === undefined) continue;
    namesRepeat ||= upstream.has(step.table);
    upstream.set(step.table, tablesAbove(step).concat(upstream.get(step.table) ?? []));
  }
  // Two databases may each hold a table of one name.
  if (namesRepeat) for (const [table, above] of upstream) upstream.set(table, [...new Set(above)]);
  return upstream;
}
