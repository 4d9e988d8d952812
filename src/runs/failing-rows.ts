import { hidesValues } from "../config/hidden-values.ts";
import { UserError } from "../errors.ts";
import type { FailingRows } from "../monitors/failing-rows.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { typeOf } from "../monitors/registry.ts";
import { timingOf } from "../monitors/timing.ts";
import type { Point } from "../series/point.ts";
import type { Uses } from "../services.ts";
import { answererFor } from "./problems.ts";

/* The warehouse's side of Show rows. Its answers are row values, which must be neither stored nor logged. */

function whyOff({ config }: Uses<"config">, source: string): string | undefined {
  const { hide, show_rows: showsRows } = config.sources[source] ?? {};
  const setting = hide === true ? "hide: true" : showsRows === false ? "show_rows: false" : undefined;
  return setting && `Source "${source}" shows its rows to nobody: it has ${setting} in the config file.`;
}

/** Whatever a type has read, a column that either source hides goes no further. */
function withoutHidden(app: Uses<"config">, own: { source: string; table: string }, found: FailingRows): FailingRows {
  const { source = own.source, tables } = found.from;
  const { twin } = found;
  const twinSource = twin?.source ?? own.source;
  const withheld = whyOff(app, source) ?? whyOff(app, twinSource);
  if (withheld) return { ...found, columns: [], rows: [], commonest: undefined, withheld };
  const places = [own, ...tables.map((table) => ({ source, table }))];
  const hides = (name: string, table: string, column: string): boolean =>
    hidesValues(app.config.sources[name]?.hide, table, column);
  const isHidden = (column: string): boolean =>
    places.some((place) => hides(place.source, place.table, column)) ||
    (twin !== undefined && hides(twinSource, twin.table, twin.columns[found.columns.indexOf(column)] ?? column));
  const isKept = found.columns.map((column) => !isHidden(column));
  return {
    ...found,
    columns: found.columns.filter((_, index) => isKept[index]),
    rows: isKept.includes(true) ? found.rows.map((row) => row.filter((_, index) => isKept[index])) : [],
    commonest: found.commonest?.columns.some(isHidden) ? undefined : found.commonest,
    hidden: [...(found.hidden ?? []), ...found.columns.filter(isHidden)],
  };
}

/** The rows behind an anomaly, as they are now. It rejects with a `CheckError` when the warehouse does not answer. */
export async function readFailingRows(
  app: Uses<"config" | "events" | "now" | "sources">,
  { spec, state }: Monitor,
  anomaly: Point,
): Promise<FailingRows[]> {
  const refusal = whyOff(app, spec.source);
  if (refusal) throw new UserError(refusal);
  const name = spec.table ?? "";
  const table = (await app.sources.get(spec.source).describe([name])).get(name);
  const { hide } = app.config.sources[spec.source] ?? {};
  const hides = Array.isArray(hide) && hide.length ? hidesValues.bind(undefined, hide) : undefined;
  const check = { table, timing: timingOf(spec), now: app.now(), memory: state.progress.memory, hides };
  const steps = typeOf(spec).failingRows?.(spec, anomaly, check);
  if (!steps) return [];
  const found = await answererFor(app, spec.source)(`rows ${spec.name}`, steps);
  return found.map((one) => withoutHidden(app, { source: spec.source, table: table?.name ?? name }, one));
}
