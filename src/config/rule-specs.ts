import type { ImportedTable } from "../imports/imported.ts";
import { didYouMean, findType, type Problem } from "../monitors/spec.ts";
import { tableMatcher } from "../queries/patterns.ts";
import { formatDuration, parseDuration, SECOND } from "../time/duration.ts";
import { defaultSource, settleSpec, sourceProblem, type Settings } from "./config.ts";
import type { Rule } from "./schema.ts";

type Keys = Record<string, unknown>;

export function sourceOfRule(settings: Settings, rule: Rule): string | undefined {
  const named = rule.monitors[0]?.source;
  return rule.source ?? (typeof named === "string" ? named.trim() : defaultSource(settings));
}

function exactDuration(ms: number): string {
  return parseDuration(formatDuration(ms)) === ms ? formatDuration(ms) : `${ms / SECOND}s`;
}

/** What a dbt project already says about a table, as monitor keys. */
function importedKeys(table: ImportedTable, wanted: readonly string[] = []): Keys {
  const more: Keys = { where: table.where, max_staleness: table.maxStalenessMs && exactDuration(table.maxStalenessMs) };
  const rowTime = { time_column: table.timeColumn, expression: table.expression };
  return { ...rowTime, ...Object.fromEntries(wanted.map((key) => [key, more[key]])) };
}

/** Later keys win, and either way of giving a row time replaces the other. */
function layered(layers: readonly Keys[]): Keys {
  return layers.reduce((below, above) => {
    const replacesRowTime = (above.time_column ?? above.expression) !== undefined;
    return { ...below, ...(replacesRowTime && { time_column: undefined, expression: undefined }), ...above };
  });
}

function templatesOf(rule: Rule) {
  return rule.monitors.map((keys) => {
    const [type, definition] = findType(keys.type) ?? [];
    const label = typeof keys.name === "string" ? keys.name.trim() : type;
    const takes = (key: string): boolean => key in (definition?.schema.shape ?? {});
    return {
      keys,
      definition,
      label,
      /** An override with a name or a type is for that monitor alone. */
      answersTo: (override: Keys) =>
        (override.name ?? label) === label && findType(override.type ?? type)?.[0] === type,
      taken: (given: Keys): Keys =>
        Object.fromEntries(Object.entries(given).filter(([key, value]) => value !== undefined && takes(key))),
    };
  });
}

/** Gives the monitors that a rule puts on a table, not yet validated. */
export function ruleInputs(settings: Settings, rule: Rule): (table: ImportedTable) => Keys[] {
  const source = sourceOfRule(settings, rule);
  const templates = templatesOf(rule);
  const overrides = Object.entries(rule.overrides ?? {}).map(([pattern, keys]) => ({
    matches: tableMatcher([pattern]),
    keys,
  }));
  return (table) => {
    const own = overrides.filter(({ matches }) => matches(table.table)).map(({ keys }) => keys);
    return templates.map(({ keys, definition, label, answersTo, taken }) => ({
      ...layered([taken(importedKeys(table, definition?.importedKeys)), keys, ...own.filter(answersTo).map(taken)]),
      name: `${rule.name}/${table.table}/${label}`,
      source,
      table: table.table,
    }));
  };
}

function misplacedKeys(keys: Keys, source: string | undefined, path: PropertyKey[]): Problem[] {
  if (keys.table !== undefined) return [{ path: [...path, "table"], message: "A rule finds its tables with match." }];
  if ((keys.source ?? source) === source) return [];
  return [{ path: [...path, "source"], message: "A rule has one source. Write another rule for this one." }];
}

/** Tries a rule on made-up tables, so that a mistake shows when the file is read and not when a table matches. */
export function ruleProblems(settings: Settings, rule: Rule): Problem[] {
  const source = sourceOfRule(settings, rule);
  const unknownSource = sourceProblem(settings, source);
  if (unknownSource) return [{ path: ["source"], message: unknownSource }];
  const sample = { table: "sample", timeColumn: rule.match.type === "dbt_source" ? "loaded_at" : undefined };
  const problemsOf = (overrides: Rule["overrides"], pathOf: (index: number) => PropertyKey[]): Problem[] =>
    ruleInputs(settings, { ...rule, overrides })(sample).flatMap((input, index) =>
      (settleSpec(settings, input).problems ?? []).map(({ path, message }) => ({
        path: [...pathOf(index), ...path],
        message,
      })),
    );
  const problems = [
    ...rule.monitors.flatMap((keys, index) => misplacedKeys(keys, source, ["monitors", index])),
    ...problemsOf(undefined, (index) => ["monitors", index]),
  ];
  if (problems.length) return problems;
  const templates = templatesOf(rule);
  const labels = templates.map(({ label = "" }) => label);
  const twin = labels.findIndex((label, index) => labels.indexOf(label) < index);
  if (twin >= 0) return [{ path: ["monitors", twin], message: "Two monitors of one type in a rule each need a name." }];

  return Object.entries(rule.overrides ?? {}).flatMap(([pattern, keys]) => {
    const path = ["overrides", pattern];
    const tuned = templates.filter(({ answersTo }) => answersTo(keys));
    if (!tuned.length) return { path, message: `This is for no monitor of the rule, which has ${labels.join(", ")}.` };
    const known = tuned.flatMap(({ definition }) => Object.keys(definition?.schema.shape ?? {}));
    return [
      ...misplacedKeys(keys, source, path),
      ...Object.keys(keys)
        .filter((key) => !known.includes(key))
        .map((key) => ({
          path: [...path, key],
          message: `No monitor of this rule takes "${key}".${didYouMean(key, known)}`,
        })),
      ...problemsOf({ sample: keys }, () => path),
    ];
  });
}
