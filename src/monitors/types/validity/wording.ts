import { clip } from "../../../blocks/card.ts";
import { formatNumber, plural, someOf } from "../../words.ts";
import { labelOf, testOf, type Tolerance, type ValidityCheck } from "./checks.ts";

/* Checks and their verdicts in words. They hold what the check's author wrote, and no value from a row. */

const VALUES_LISTED = 6;

const code = (text: string, limit = 100): string => `\`${clip(text.replace(/[`\s]+/g, " "), limit)}\``;

const valuesOf = (values: readonly unknown[] = []): string =>
  someOf(
    values.map((value) => code(value === "" ? "''" : String(value), 40)),
    VALUES_LISTED,
  );

function boundWords(ways: Record<string, number | string | undefined>): string[] {
  return Object.entries(ways).flatMap(([way, bound]) =>
    bound === undefined ? [] : `${way} ${bound.toLocaleString("en-US", { maximumFractionDigits: 20 })}`,
  );
}

function outsideWords({ min, max, above, below }: ValidityCheck): string {
  const isTime = [min, max, above, below].some((bound) => typeof bound === "string");
  const [under, over] = isTime ? ["before", "after"] : ["below", "above"];
  const ways = { [under]: min, [`at or ${under}`]: above, [over]: max, [`at or ${over}`]: below };
  return boundWords(ways).join(" or ");
}

/** Finishes "3 of 1,200 rows …", for one row and for several. */
function faultWords(check: ValidityCheck): [one: string, several: string] {
  const column = code(check.column ?? "");
  const has = (what: string): [string, string] => [`has ${what}`, `have ${what}`];
  switch (testOf(check)) {
    case "not_null":
      return has(`no ${column}`);
    case "in":
      return has(`${column} other than ${valuesOf(check.in)}`);
    case "not_in":
      return has(`${column} set to ${check.not_in?.length === 1 ? "" : "one of "}${valuesOf(check.not_in)}`);
    case "matches":
      return has(`${column} that does not match ${code(check.matches ?? "")}`);
    case "range":
      return has(`${column} ${outsideWords(check)}`);
    case "unique": {
      const columns = Array.isArray(check.unique) ? check.unique.map((name) => code(name)).join(" and ") : column;
      return [`repeats another row's ${columns}`, `repeat another row's ${columns}`];
    }
    case "references":
      return has(`${column} that is not in ${code(check.references ?? "")}`);
    default:
      return [`breaks ${code(check.holds ?? "", 200)}`, `break ${code(check.holds ?? "", 200)}`];
  }
}

export const toleranceWords = (tolerance: Tolerance): string =>
  typeof tolerance === "number" ? plural(tolerance, "row") : tolerance;

function limitWords({ tolerate, warn_above: warnAbove }: ValidityCheck): string {
  if (!tolerate) return "";
  if (warnAbove === undefined) return ` It tolerates ${toleranceWords(tolerate)}.`;
  return ` It warns ${warnAbove ? `above ${toleranceWords(warnAbove)}` : "of any"}, and fails above ${toleranceWords(tolerate)}.`;
}

export interface Subject {
  failing: number;
  /** The rows that were checked, where that is known. */
  rows?: number;
  /** Which rows, as in "rows so far". */
  which?: string;
}

/** "`key`: 3 of 1,200 rows repeat another row's `id`." */
export function verdictWords(check: ValidityCheck, { failing, rows, which = "" }: Subject): string {
  const name = check.name !== undefined || check.query ? `Check ${code(labelOf(check))}: ` : "";
  const count = rows === undefined ? plural(failing, "row") : `${formatNumber(failing)} of ${plural(rows, "row")}`;
  const kept = [which, check.where && `where ${code(check.where)}`].filter(Boolean).map((words) => ` ${words}`);
  const why = check.description && failing ? ` ${clip(check.description.replace(/\s+/g, " "), 300)}` : "";
  const fact = check.query
    ? `its query returns ${count}`
    : `${count}${kept.join("")} ${faultWords(check)[failing === 1 ? 0 : 1]}`;
  return `${name}${fact}.${failing ? limitWords(check) : ""}${why}`;
}

function withinWords({ min, max, above, below }: ValidityCheck): string {
  const ways = [min, max, above, below].some((bound) => typeof bound === "string")
    ? { "no earlier than": min, after: above, "no later than": max, before: below }
    : { "at least": min, above, "at most": max, below };
  return boundWords(ways).join(" and ");
}

function demandWords(check: ValidityCheck): string {
  const { column = "", unique } = check;
  switch (testOf(check)) {
    case "not_null":
      return `${column} is never NULL`;
    case "in":
      return `${column} is ${check.in?.length === 1 ? "" : "one of "}${valuesOf(check.in)}`;
    case "not_in":
      return `${column} is ${check.not_in?.length === 1 ? "never" : "none of"} ${valuesOf(check.not_in)}`;
    case "matches":
      return `${column} matches ${code(check.matches ?? "")}`;
    case "range":
      return `${column} is ${withinWords(check)}`;
    case "unique":
      if (Array.isArray(unique) && unique.length > 1) return `${unique.join(" and ")} are unique together`;
      return `${Array.isArray(unique) ? unique.join() : column} is unique`;
    case "references":
      return `${column} is found in ${check.references}${check.references_where ? ` (where ${code(check.references_where, 60)})` : ""}`;
    case "holds":
      return `${code(check.holds ?? "")} holds`;
    case "query":
      return `${code(check.query ?? "", 60)} returns no rows`;
  }
}

/** What a check demands, as plain text: "status is one of paid, refunded (tolerates 1%)". */
export function ruleWords(check: ValidityCheck): string {
  const { name, where, tolerate, warn_above: warnAbove, severity } = check;
  const terms = [
    warnAbove === undefined ? [] : `warns above ${toleranceWords(warnAbove)}`,
    tolerate ? `tolerates ${toleranceWords(tolerate)}` : [],
    severity ? `${severity} severity` : [],
  ].flat();
  return [
    name ? `${clip(name, 60)}: ` : "",
    demandWords(check),
    where ? `, where ${code(where, 60)}` : "",
    terms.length ? ` (${terms.join(", ")})` : "",
  ]
    .join("")
    .replaceAll("`", "");
}
