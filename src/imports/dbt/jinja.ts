import type { TableNode } from "./manifest.ts";

/* The little Jinja that needs no dbt to render: comments, config(), ref(), source() and plain variables. */

/** Why a test or a query cannot be brought over. The message is a sentence for `plan`. */
export class Untranslatable extends Error {
  /** The SQL that dbt compiles would not do either. */
  readonly isFinal: boolean;

  constructor(message: string, { isFinal = false } = {}) {
    super(message);
    this.isFinal = isFinal;
  }
}

export const UNKNOWN_FORM = "The manifest gives it in a form that is not known.";

export interface JinjaScope {
  /** The table that `ref(…)` or `source(…)` names. */
  find(call: string): TableNode | undefined;
  /** A table as it is written after FROM. */
  relation(node: TableNode): string;
  variables?: Record<string, string | undefined>;
}

const STRING = /"[^"]*"|'[^']*'/.source;
const TAG = new RegExp(`\\{#[^]*?#\\}|\\{\\{-?((?:${STRING}|[^"'])*?)-?\\}\\}|\\{[{%#]`, "g");

/** Finds tables by the arguments of `ref` and `source`. Of several that answer to one name, the first is taken. */
export function findNode(nodes: Iterable<TableNode>, call: string): TableNode | undefined {
  const [, kind, inside = ""] = /^\s*(ref|source)\s*\(([^()]*)\)\s*$/.exec(call) ?? [];
  const [, version] = /\b(?:v|version)\s*=\s*["']?([\w.]+)/.exec(inside) ?? [];
  const given = inside.replace(/,\s*(?:v|version)\s*=.*/s, "").split(",");
  const names = given.flatMap((one) => /^\s*(["'])([^"']+)\1\s*$/.exec(one)?.[2] ?? []);
  if (!kind || names.length < given.length) return undefined;
  const [name, outer] = names.toReversed();
  for (const node of nodes) {
    if (node.name !== name || (node.resource_type === "source") !== (kind === "source")) continue;
    const isInside = outer === undefined || outer === (kind === "source" ? node.source_name : node.package_name);
    if (isInside && (version ?? node.latest_version ?? node.version) === node.version) return node;
  }
  return undefined;
}

/** Throws `Untranslatable` at anything else, so no Jinja is left in what it gives. */
export function render(template: string, scope: JinjaScope): string {
  const rendered = template.replace(TAG, (tag, inside: string | undefined) => {
    const expression = inside?.trim() ?? "";
    if (/^\{#[^]*#\}$/.test(tag) || /^config\s*\([^]*\)$/.test(expression)) return "";
    const node = scope.find(expression);
    const variable = Object.hasOwn(scope.variables ?? {}, expression) ? scope.variables?.[expression] : undefined;
    const value = node ? scope.relation(node) : variable;
    if (value === undefined) throw new Untranslatable("It has Jinja that only dbt can render.");
    return value;
  });
  return rendered.trim();
}
