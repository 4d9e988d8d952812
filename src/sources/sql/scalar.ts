import type { Table } from "../../queries/catalog.ts";
import { CheckError } from "../../queries/errors.ts";
import type { ScalarRequest } from "../../queries/requests.ts";
import type { Dialect } from "./dialect.ts";
import { guard } from "./guard.ts";
import { joinTokens } from "./tokens.ts";
import { compareAsTimes } from "./window-comparisons.ts";
import { boundsAsDays, tablesNamed } from "./window-days.ts";

/** The names in a query that may be tables. One that cannot be run has none, and is refused when it is. */
export function tablesOf(dialect: Dialect, query: string): string[] {
  try {
    return tablesNamed(guard(dialect, query, "query"));
  } catch (error) {
    if (error instanceof CheckError) return [];
    throw error;
  }
}

/** The tables whose column types decide what a query's window bounds become. */
export function tablesToKnow(dialect: Dialect, { query, window, zone }: ScalarRequest, sourceZone: string): string[] {
  // In the source's own zone, an engine with types takes a date for its midnight unaided.
  const isNeeded = window && (dialect.untyped ?? (zone ?? sourceZone) !== sourceZone);
  return isNeeded ? tablesOf(dialect, query) : [];
}

/** A user's query, checked, with its window filled in. */
export function compileScalar(
  dialect: Dialect,
  { query, window, zone: monitorZone }: ScalarRequest,
  zone: string,
  tables: readonly Table[] = [],
): string {
  let tokens = guard(dialect, query, "query");
  if (window) {
    const zones = { sourceZone: zone, monitorZone: monitorZone ?? zone };
    if (dialect.untyped) tokens = compareAsTimes(dialect, tokens, window, zones);
    tokens = boundsAsDays(dialect, tokens, { window, zone: zones.monitorZone, tables });
  }
  return joinTokens(
    tokens.map((token) => {
      if (token.type !== "WINDOW_BOUND") return token;
      if (!window) {
        throw new CheckError("bad_sql", `The query uses ${token.source}, but the monitor has no bucket. Give it one.`);
      }
      const at = token.word === "window_start" ? window.at : window.until;
      return { ...token, source: `(${dialect.windowBound?.(at, zone) ?? dialect.time(at, "instant")})` };
    }),
  );
}
