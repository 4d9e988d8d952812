import type { Table } from "../../queries/catalog.ts";
import { DAY } from "../../time/duration.ts";
import type { Range } from "../../time/ranges.ts";
import { wallClock } from "./clocks.ts";
import type { Dialect } from "./dialect.ts";
import { joinTokens, type Token } from "./tokens.ts";

/*
 * A DATE is a calendar day in the monitor's zone, but an engine compares it with an instant in the session's. So a
 * window bound that meets a date, or is cast to one, is written as the monitor's own wall time.
 */

const COMPARES = /^(<=?|>=?|=|<>|!=|between)$/;
const TO_DATE = /^(date|to_?date)$/;

/** Every dotted name where a table may stand. Those that are not tables are not found in the catalog. */
export function tablesNamed(tokens: readonly Token[]): string[] {
  const firstFrom = tokens.findIndex(({ word }) => word === "from");
  const names = tokens.flatMap(({ source }, index) => {
    if (index < firstFrom || !/^(from|join|,)$/i.test(source)) return [];
    let start = index + 1;
    while (/^(\(|only)$/i.test(tokens[start]?.source ?? "")) start++;
    let end = start + 1;
    while (tokens[end]?.source === ".") end += 2;
    return joinTokens(tokens.slice(start, end));
  });
  return [...new Set(names)].filter((name) => /^(?!select$)[^\d']/i.test(name));
}

export function boundsAsDays(
  dialect: Dialect,
  tokens: readonly Token[],
  { window, zone, tables }: { window: Range; zone: string; tables: readonly Table[] },
): Token[] {
  const text = (index: number): string => tokens[index]?.source.toLowerCase() ?? "";
  const columns = tables.flatMap((table) => table.columns);

  /** The bracket that pairs with the one at `index`. */
  function partner(index: number, step: 1 | -1): number {
    for (let at = index, depth = 0; tokens[at]; at += step) {
      depth += text(at) === "(" ? 1 : text(at) === ")" ? -1 : 0;
      if (depth === 0) return at;
    }
    return index;
  }

  function dateEndsAt(end: number): boolean {
    if (text(end) === ")")
      return (text(end - 2) === "as" && text(end - 1) === "date") || TO_DATE.test(text(partner(end, -1) - 1));
    if (text(end - 1) === "::") return text(end) === "date";
    const named = columns.filter(({ name }) => name.toLowerCase() === tokens[end]?.word);
    return named.length > 0 && named.every(({ kind }) => kind === "date");
  }

  function operandEnd(start: number): number {
    let end = start;
    while (text(end + 1) === ".") end += 2;
    if (text(end + 1) === "(") end = partner(end + 1, 1);
    return text(end + 1) === "::" ? end + 2 : end;
  }

  function meetsDate(at: number): boolean {
    if (/^(::|as)$/.test(text(at + 1))) return text(at + 2) === "date";
    if (text(at - 1) === "(" && text(at + 1) === ")") return TO_DATE.test(text(at - 2));
    if (COMPARES.test(text(at - 1))) return dateEndsAt(text(at - 2) === "not" ? at - 3 : at - 2);
    if (text(at - 1) === "and" && text(at - 3) === "between") return meetsDate(at - 2);
    return COMPARES.test(text(at + 1)) && dateEndsAt(operandEnd(at + 2));
  }

  return tokens.map((token, index) => {
    if (token.type !== "WINDOW_BOUND" || !meetsDate(index)) return token;
    const wall = wallClock(zone).bound(token.word === "window_start" ? window.at : window.until);
    return { ...token, type: "DAY", source: `(${dialect.time(wall, wall % DAY ? "timestamp" : "date")})` };
  });
}
