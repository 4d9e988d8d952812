import PQueue from "p-queue";
import { groupBy } from "../lists.ts";
import { hasRowTime } from "../monitors/keys.ts";
import { typeOf } from "../monitors/registry.ts";
import { timingOf } from "../monitors/timing.ts";
import type { Order } from "./prepare.ts";

/** A batch holds this many routine runs, or fewer that read history. It bounds the points in memory at once. */
const BATCH_WEIGHT = 2500;
const POINTS_IN_A_ROUTINE_RUN = 40;
/** While one batch is being judged and stored, the warehouse works on the next. */
const BATCHES_AT_ONCE = 2;

/** Pieces that keep each table's monitors together, so that they share its scans. */
export function inBatches<Item>(
  items: readonly Item[],
  tableOf: (item: Item) => string,
  weightOf: (item: Item) => number = () => 1,
): Item[][] {
  const batches: Item[][] = [];
  let room = 0;
  for (const table of groupBy(items, tableOf).values()) {
    const weight = table.reduce((sum, item) => sum + weightOf(item), 0);
    if (weight > room) {
      batches.push([]);
      room = BATCH_WEIGHT;
    }
    for (const item of table) batches.at(-1)?.push(item);
    room -= weight;
  }
  return batches;
}

const tableOf = ({ monitor }: Order): string => monitor.state.tableId ?? monitor.spec.table ?? monitor.id;

function weightOf({ monitor: { spec, state }, scope }: Order): number {
  const { trainingMs, spacingMs, scanning } = timingOf(spec);
  const isRoutine = scope.kind === "present" && (state.progress.modelKey !== undefined || !typeOf(spec).learns(spec));
  if (isRoutine || !(scanning ?? hasRowTime(spec))) return 1;
  return 1 + trainingMs / spacingMs / POINTS_IN_A_ROUTINE_RUN;
}

/** Hands orders out in batches of one source. Sources go side by side, so a slow one holds up no other. */
export async function inSourceBatches<Result>(
  orders: readonly Order[],
  run: (source: string, batch: Order[]) => Promise<Result[]>,
): Promise<Result[]> {
  const running = [...groupBy(orders, ({ monitor }) => monitor.spec.source)].flatMap(([source, own]) => {
    const queue = new PQueue({ concurrency: BATCHES_AT_ONCE });
    return inBatches(own, tableOf, weightOf).map((batch) => queue.add(() => run(source, batch)));
  });
  // A failure is reported only once nothing is still running, so that nobody takes the same monitors up meanwhile.
  await Promise.allSettled(running);
  return (await Promise.all(running)).flat();
}
