import { clip, type Block, type Inline } from "../blocks/card.ts";
import type { Explanation, Suspect, Writer } from "../incidents/explain.ts";
import { startedAt, type IncidentWithMonitor } from "../incidents/incident.ts";
import type { Quantity } from "../monitors/monitor-type.ts";
import { typeOf } from "../monitors/registry.ts";
import { findByName } from "../queries/catalog.ts";
import type { Range } from "../time/ranges.ts";
import { hasFindings } from "./findings.ts";
import { incidentText, shortName } from "./incident.ts";
import { heading, listOf, noteBlock, rangeLine, seriesLabel, textBlock } from "./wording.ts";

/** What the warehouse showed. With neither `buckets` nor `writers`, the monitor has no rows in time to compare. */
export interface InvestigationResult {
  buckets?: {
    bucket: Range;
    rows: number;
    comparedWith: Range[];
    columns: string[];
    quantity: Quantity;
    explanations: Explanation[];
  };
  writers?: { column: string; stopped: Writer[] }[];
  /** By column, the values that a channel may see. */
  common?: ReadonlyMap<string, ReadonlySet<string | null>>;
  /** The anomaly is no amount that some rows could account for. */
  isIndivisible?: boolean;
  sql?: string;
  error?: string;
}

export interface Surroundings {
  /** Those on the table or upstream of it come first. */
  nearby: { other: IncidentWithMonitor; relation: "upstream" | "same table" | undefined }[];
  watchesSchema: boolean;
}

type ValueLabel = (column: string, value: string | null) => string;

const NO_COLUMNS = "The table has no column with few enough values to break this down by.";

function explanationLine(
  { column, suspects, share, direction }: Explanation,
  quantity: Quantity,
  valueLabel: ValueLabel,
): Inline[] {
  const part = share >= 0.97 ? "All" : `${Math.round(share * 100)}%`;
  const describe = ({ value, now, usual }: Suspect, index: number): Inline[] => {
    const [seen, before] = quantity.describe(now, usual);
    const comparison = before === undefined ? "and new" : `usually about ${before}`;
    return [index ? "; and " : "", { bold: valueLabel(column, value) }, `: ${seen}, ${comparison}`];
  };
  return [`${part} of the ${direction === "down" ? "drop" : "rise"} is `, ...suspects.flatMap(describe), "."];
}

function bucketBlocks(buckets: NonNullable<InvestigationResult["buckets"]>, valueLabel: ValueLabel): Block[] {
  const { bucket, rows, comparedWith, columns, quantity, explanations } = buckets;
  if (!comparedWith.length)
    return [textBlock("No comparable earlier bucket has rows, so there is nothing to compare with.")];
  const unexplained = !rows
    ? "The bucket has no rows at all, so the whole load is missing, not a part of it."
    : columns.length
      ? `No few values explain it. Looked at: ${columns.join(", ")}.`
      : NO_COLUMNS;
  const starts = comparedWith.flatMap(({ at }, index): Inline[] => [index ? ", " : "", { time: at }]);
  return [
    ...(explanations.length
      ? explanations.slice(0, 3).map((one) => textBlock(explanationLine(one, quantity, valueLabel)))
      : [textBlock(unexplained)]),
    noteBlock(["Compared ", ...rangeLine(bucket), " with the buckets from ", ...starts, "."]),
  ];
}

function writerBlocks(writers: NonNullable<InvestigationResult["writers"]>, valueLabel: ValueLabel): Block[] {
  const stopped = writers.flatMap(({ column, stopped }) => stopped.map((writer) => ({ column, ...writer })));
  if (!writers.length) return [textBlock(NO_COLUMNS)];
  if (!stopped.length)
    return [
      textBlock(`Every value of ${writers.map(({ column }) => column).join(", ")} stopped at about the same time.`),
    ];
  return [
    textBlock("These stopped writing before the rest:"),
    ...listOf(stopped, 8, ({ column, value, lastAt }) => [
      { bold: valueLabel(column, value) },
      ": last row ",
      { time: lastAt },
    ]),
  ];
}

function valueBlocks({ buckets, writers, isIndivisible, error }: InvestigationResult, valueLabel: ValueLabel): Block[] {
  if (error) return [textBlock(`The warehouse could not be asked: ${error}`)];
  if (isIndivisible)
    return [
      textBlock(
        "This kind of finding cannot be broken down by other columns. Values, on the incident, shows what the column holds.",
      ),
    ];
  if (buckets) return bucketBlocks(buckets, valueLabel);
  return writers
    ? writerBlocks(writers, valueLabel)
    : [textBlock("This needs a time column to compare the table's values over time.")];
}

function nearbyBlocks({ nearby, watchesSchema }: Surroundings): Block[] {
  const lineOf = ({ other, relation }: Surroundings["nearby"][number]): Inline[] => [
    { bold: shortName(other.monitor) },
    ` (${[relation ?? [], other.incident.state].flat().join(", ")}) since `,
    { time: startedAt(other.incident) },
    `: ${clip(incidentText(other), 200)}`,
  ];
  const changes = nearby.filter(({ other, relation }) => typeOf(other.monitor.spec).fault === "shape" && relation);
  const others = nearby.filter((one) => !changes.includes(one));
  const unchanged = watchesSchema ? "None near that time." : "Not known: no schema monitor watches this table.";
  return [
    heading("Schema changes"),
    ...(changes.length ? listOf(changes, 4, lineOf) : [textBlock(unchanged)]),
    heading("Other incidents"),
    ...(others.length ? listOf(others, 6, lineOf) : [textBlock("None on this source near that time.")]),
  ];
}

/** An editor sees every value, and a channel only those that are common or name the monitor's groups. */
export function investigationBlocks(
  one: IncidentWithMonitor,
  result: InvestigationResult,
  surroundings: Surroundings,
  reader: "editor" | "channel",
): Block[] {
  const isGroup = (name: string): boolean => findByName([{ name }], one.monitor.spec.group_by ?? "") !== undefined;
  const valueLabel: ValueLabel = (column, value) =>
    reader === "editor" || value === null || isGroup(column) || result.common?.get(column)?.has(value)
      ? seriesLabel({ group_by: column }, { group: value })
      : `one value of ${column}`;
  // A profile's own statement is pages long, and shows no row.
  const sql = result.sql ?? (hasFindings(one.monitor.spec) ? undefined : one.monitor.state.progress.cost?.sql);
  return [
    textBlock([{ bold: shortName(one.monitor) }, `: ${incidentText(one)}`]),
    heading("What changed"),
    ...valueBlocks(result, valueLabel),
    ...nearbyBlocks(surroundings),
    ...(sql ? [heading("SQL to paste"), { kind: "code", text: sql } as const] : []),
  ];
}
