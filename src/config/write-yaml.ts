import { isDeepStrictEqual } from "node:util";
import { dump } from "js-yaml";
import type { Spec } from "../monitors/spec.ts";
import type { Settings } from "./config.ts";
import type { Rule } from "./schema.ts";

export interface Definitions {
  monitors?: readonly Spec[];
  rules?: readonly Rule[];
}

/** The shortest entry that a config with these defaults reads back as exactly this spec. */
export function monitorEntry({ defaults }: Settings, spec: Spec): Record<string, unknown> {
  const { name, type, table, ...rest } = JSON.parse(JSON.stringify(spec)) as Record<string, unknown>;
  const head = { name, type, ...(table !== undefined && { table }) };
  const given: Record<string, unknown> = defaults;
  if (Object.keys(given).some((key) => !(key in rest))) return { ...head, ...rest, use_defaults: false };
  const own = Object.entries(rest).filter(([key, value]) => !isDeepStrictEqual(value, given[key]));
  return { ...head, ...Object.fromEntries(own) };
}

export function definitionsDocument(settings: Settings, { monitors, rules }: Definitions): object {
  return { monitors: monitors?.map((spec) => monitorEntry(settings, spec)), rules };
}

/** YAML in which no `${` is read as a variable. What lies `flowLevel` deep is on one line. */
export function toYaml(document: unknown, flowLevel = -1): string {
  const escape = (_: unknown, value: unknown): unknown =>
    typeof value === "string" ? value.replaceAll("${", () => "$${") : value;
  return dump(JSON.parse(JSON.stringify(document, escape)), { lineWidth: -1, quoteStyle: "double", flowLevel });
}

/** In a list of monitors, the depth of a check: each gets one line. */
const CHECK_DEPTH = 3;

/** A monitor as an item to paste under `monitors`. */
export function monitorYaml(settings: Settings, spec: Spec): string {
  return toYaml([monitorEntry(settings, spec)], CHECK_DEPTH);
}

/** A file that can be included. */
export function definitionsYaml(settings: Settings, definitions: Definitions): string {
  const { monitors, rules } = definitions;
  if (!monitors) return toYaml({ rules });
  return toYaml(definitionsDocument(settings, { monitors }), CHECK_DEPTH + 1) + (rules ? toYaml({ rules }) : "");
}
