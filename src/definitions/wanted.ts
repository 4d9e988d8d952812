import type { Settings } from "../config/config.ts";
import type { Rule } from "../config/schema.ts";
import { messageOf } from "../errors.ts";
import { CHAT_OWNER } from "../monitors/monitor.ts";
import type { TableRef } from "../queries/catalog.ts";
import { CheckError } from "../queries/errors.ts";
import type { Uses } from "../services.ts";
import { matchRule, type RuleMatches } from "./rules.ts";

/** A rule, with the owner that it gives its monitors. */
export interface OwnedRule {
  rule: Rule;
  owner: string;
  createdBy: string | null;
  defaults: Settings["defaults"];
}

export interface MatchedRule extends OwnedRule {
  /** Absent if it could not be matched: its monitors then stay as they are. */
  matches?: RuleMatches;
  /** Why it could not be matched, wholly or on some tables. */
  problem?: string;
  /** The problem is the source's, which its monitors report themselves. */
  sourceIsDown?: boolean;
}

export function ruleOwner(home: string, name: string): string {
  return `${home}#rule:${name}`;
}

/** What messages call it. */
export function ruleTitle({ name, isOneMonitor }: Rule): string {
  return `${isOneMonitor ? "Monitor" : "Rule"} "${name}"`;
}

/** A rule made in chat holds all its own settings, so every config that shares the store reads it alike. */
export function chatRule(rule: Rule, createdBy: string | null): OwnedRule {
  return { rule, createdBy, owner: ruleOwner(CHAT_OWNER, rule.name), defaults: {} };
}

/** Matches rules side by side, with one listing of each source. Never rejects. */
export function matchRules(
  app: Uses<"config" | "sources" | "store">,
  rules: readonly OwnedRule[],
): Promise<MatchedRule[]> {
  const catalogs = new Map<string, Promise<TableRef[]>>();
  const listTables = (source: string): Promise<TableRef[]> => {
    const catalog = catalogs.get(source) ?? app.sources.get(source).listTables();
    catalogs.set(source, catalog);
    return catalog;
  };
  return Promise.all(
    rules.map(async (owned): Promise<MatchedRule> => {
      const { rule, defaults } = owned;
      try {
        const matches = await matchRule(app, { ...app.config, defaults }, rule, listTables);
        const [first, ...others] = matches.invalid.values();
        const more = others.length ? ` The same goes for ${others.length} more.` : "";
        return { ...owned, matches, problem: first && `${ruleTitle(rule)} cannot watch every table. ${first}${more}` };
      } catch (error) {
        const problem = `${ruleTitle(rule)} could not be matched. ${messageOf(error)}`;
        return { ...owned, problem, sourceIsDown: error instanceof CheckError };
      }
    }),
  );
}

export function watchesNothing({ rule, matches }: MatchedRule): string | undefined {
  if (!matches || matches.specs.length || matches.invalid.size) return undefined;
  const why = matches.notes.join(" ") || `No table of source "${matches.source}" matches it.`;
  return `${ruleTitle(rule)} watches nothing. ${why}`;
}
