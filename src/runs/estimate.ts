import { firstCheck } from "../monitors/first-check.ts";
import type { Spec } from "../monitors/spec.ts";
import type { Table } from "../queries/catalog.ts";
import type { Source } from "../sources/source.ts";
import { DAY } from "../time/duration.ts";

/** What the first statement of a monitor's first run would bill, where the engine tells without running it. */
export async function estimateBytes(
  source: Source,
  spec: Spec,
  table: Table | undefined,
  now: number,
): Promise<number | undefined> {
  const step = firstCheck(spec, table, now, DAY).next();
  const request = step.done ? undefined : step.value[0];
  const isQuery = request?.kind === "aggregate" || request?.kind === "scalar";
  return isQuery && !request.source ? source.estimateBytes(request) : undefined;
}
