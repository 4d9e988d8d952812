import { clip, plainText, type Block, type Inline } from "../blocks/card.ts";
import { findingsOf, type Finding } from "../incidents/findings.ts";
import { standing, unrepaired, type Anomaly, type Incident } from "../incidents/incident.ts";
import { typeOf } from "../monitors/registry.ts";
import type { Spec } from "../monitors/spec.ts";
import { plural } from "../monitors/words.ts";
import type { Point, SeriesName } from "../series/point.ts";
import { listOf, noteBlock, pointWords, rangeLine, seriesLabel, textBlock } from "./wording.ts";

/* A monitor that watches many things about many columns is told of by finding, and not bucket by bucket. */

const OTHERS_LISTED = 4;
const SHARES_LISTED = 5;

export function hasFindings(spec: { type: string }): boolean {
  return typeOf(spec).fault === "values" && typeOf(spec).detailNamesColumn === true;
}

export const canLeaveOut = (spec: Spec): boolean => "exclude" in typeOf(spec).schema.shape;

const MEASURES: Record<string, string> = {
  null: "NULL values",
  blank: "blank values",
  placeholder: "placeholders",
  repeats: "repeated values",
  copies: "repeated rows",
  mix: "mix of values",
  new_values: "new values",
  one_value: "commonest value",
  negative: "negative values",
  zero: "zeros",
  size: "size, in times the usual",
  length: "length, in times the usual",
  spread: "spread, in times the usual",
};

/** What a series measures, as in "country = DE, email: blank values". Nothing for a monitor's only series. */
export function findingLabel(spec: Spec, name: SeriesName): string {
  const measure = name.statistic && hasFindings(spec) ? (MEASURES[name.statistic] ?? "shape of text") : "";
  return [seriesLabel(spec, name), measure].filter(Boolean).join(": ");
}

export function formatShare(percent: number): string {
  if (percent > 0 && percent < 0.05) return "under 0.1%";
  if (percent < 100 && percent >= 99.95) return "over 99.9%";
  return `${Number(percent.toFixed(percent < 10 || percent > 99 ? 1 : 0))}%`;
}

/** Those that still stand, or else those that were never repaired, or else all that there were. */
export function findingsIn(incident: Incident): Finding<Anomaly>[] {
  const kept = incident.anomalies.filter(({ state }) => state !== "dropped");
  const tiers = [standing(incident), unrepaired(incident), kept, incident.anomalies];
  return findingsOf(tiers.find((anomalies) => anomalies.length) ?? []);
}

/** The strongest finding's sentence, and how many others there are. */
export function findingsWords(spec: Spec, [first, ...others]: readonly Finding[]): Inline[] {
  const more = others.length
    ? ` There ${others.length > 1 ? "are" : "is"} ${plural(others.length, "other finding")}.`
    : "";
  return first ? [...pointWords(spec, first.lead), more] : [];
}

export const findingsText = (spec: Spec, findings: readonly Finding[]): string =>
  plainText(findingsWords(spec, findings));

/** Which buckets show a finding. */
function spanLine({ lead, points }: Finding): Inline[] {
  if (lead.until === undefined) return ["It was first seen at ", { time: lead.at }, "."];
  const own = rangeLine({ at: lead.at, until: lead.until });
  const at = points.reduce((first, point) => Math.min(first, point.at), lead.at);
  if (points.length === 1) return ["This is in the rows from ", ...own, "."];
  return [
    `This is the worst of ${plural(points.length, "bucket")} since `,
    { time: at },
    ": the rows from ",
    ...own,
    ".",
  ];
}

export type MixPoint = Point & { mix?: { label: string; before: number; after: number }[] };

/** Mail and pagers get no chart, so a mix is spelt out too. */
function mixBlocks({ mix = [] }: MixPoint): Block[] {
  const moved = mix
    .filter(({ before, after }) => Math.abs(after - before) >= 1)
    .toSorted((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before))
    .slice(0, SHARES_LISTED)
    .map(({ label, before, after }) => `${clip(label, 60)} from ${formatShare(before)} to ${formatShare(after)}`);
  return moved.length ? [noteBlock(`These shares changed: ${moved.join("; ")}.`)] : [];
}

export function otherFindingBlocks(spec: Spec, [, ...others]: readonly Finding[]): Block[] {
  if (!others.length) return [];
  return [textBlock("Also found:"), ...listOf(others, OTHERS_LISTED, ({ lead }) => pointWords(spec, lead))];
}

/** The strongest finding comes first, then `where`, then the others. */
export function findingBlocks(spec: Spec, incident: Incident, where: readonly Inline[]): Block[] {
  const findings = findingsIn(incident);
  const [first] = findings;
  if (!first) return [textBlock(where)];
  const isResolved = incident.state === "resolved";
  const shown = new Set(findings.map(({ key }) => key));
  const over = findingsOf(incident.anomalies.filter(({ state }) => state !== "dropped")).filter(
    ({ key }) => !shown.has(key),
  );
  return [
    textBlock([isResolved ? "It was: " : "", ...pointWords(spec, first.lead)]),
    noteBlock([...where, ". ", ...spanLine(first)]),
    ...mixBlocks(first.lead),
    ...otherFindingBlocks(spec, findings),
    ...(over.length && !isResolved
      ? [noteBlock(`${plural(over.length, "earlier finding is", "earlier findings are")} over.`)]
      : []),
  ];
}
