import { sum } from "simple-statistics";
import { findByName, type Column, type Table, type TableRef } from "../../../queries/catalog.ts";
import { MISSING_TRAITS, type Part } from "../../../queries/profile.ts";
import { isGroupName, NAMEABLE } from "../../group-names.ts";
import type { ValidityCheck } from "./checks.ts";

/* Checks that are likely to keep holding if they hold today, by a column's name and a sample of its values. */

const AMOUNT =
  /(^|_)(amount|price|cost|total|subtotal|quantity|qty|count|fee|tax|revenue|weight|duration|age)s?(_|$)|^(num|n)_/;
const SIGNED = /(^|_)(net|balance|delta|change|diff|difference|profit|margin|refund|adjustment|id|key)s?(_|$)/;
/** These get new values in the ordinary course of things. */
const OPEN_ENDED =
  /(^|_)(id|key|name|title|user|email|by|country|city|region|currency|locale|language|version|year|month|date|sku|product|campaign|url|file)s?$/;
/** These may be NULL in any new row, though they are in none today. */
const OPTIONAL =
  /(^|_)(notes?|comments?|description|remarks?|reason|(deleted|cancell?ed|refunded|shipped|closed|ended)_at)$/;

const EMAIL = "^[^@ ]+@[^@ ]+[.][^@ ]+$";
const UUID = "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$";
const UUID_LENGTH = 36;

const wordsOf = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
const pluralsOf = (noun: string): string[] => [noun, `${noun}s`, `${noun}es`, noun.replace(/y$/, "ies")];
const subjectOf = ({ path }: TableRef): string => wordsOf(path.at(-1) ?? "").replace(/^(dim|fct|fact|stg|raw)_/, "");
/** `customer`, for `customer_id`. */
const keyNoun = ({ name }: Column): string | undefined => /^(.+)_(id|key|uuid)$/.exec(wordsOf(name))?.[1];

function isNamedAfter(table: TableRef, column: Column): boolean {
  const noun = keyNoun(column);
  return noun !== undefined && pluralsOf(noun).includes(subjectOf(table));
}

export function likelyKey(table: Table): Column | undefined {
  return findByName(table.columns, "id") ?? table.columns.find((column) => isNamedAfter(table, column));
}

/** A table of the same schema comes first. In another, only one that has no namesake. */
export function likelyParent(table: Table, column: Column, tables: readonly TableRef[]): TableRef | undefined {
  if (isNamedAfter(table, column) || !keyNoun(column)) return undefined;
  const named = tables.filter((other) => isNamedAfter(other, column));
  return named.find(({ path }) => path.at(-2) === table.path.at(-2)) ?? (named.length === 1 ? named[0] : undefined);
}

function patternOf(parts: readonly Part[]): string | undefined {
  if (parts.every(({ traits }) => traits.includes("at_sign") && traits.includes("dot"))) return EMAIL;
  const isUuid = ({ traits, size, rows }: Part): boolean =>
    traits.includes("dash") && Math.round(Math.exp((size?.logSum ?? 0) / rows)) === UUID_LENGTH;
  return parts.every(isUuid) ? UUID : undefined;
}

/** Only where every value may be shown in a channel. */
function categoriesOf(parts: readonly Part[], rows: number, oneIn: number): string[] | undefined {
  const names = parts.flatMap(({ value, traits, rows: own }) =>
    value !== undefined &&
    value.length <= NAMEABLE.longest &&
    !traits.includes("at_sign") &&
    isGroupName(own * oneIn, rows * oneIn)
      ? value
      : [],
  );
  return names.length === parts.length && names.length > 1 ? names.sort() : undefined;
}

/** `parts` describe one row in `oneIn` of a column that holds text. */
export function textGuess(column: Column, parts: readonly Part[], oneIn: number): ValidityCheck | undefined {
  const filled = parts.filter(({ traits }) => !traits.includes("null"));
  const isMissing = ({ traits }: Part): boolean => MISSING_TRAITS.some((trait) => traits.includes(trait));
  if (!filled.length || filled.some(isMissing)) return undefined;
  const matches = column.kind === "text" ? patternOf(filled) : undefined;
  if (matches) return { column: column.name, matches };
  const rows = sum(parts.map((part) => part.rows));
  // A type that is neither text nor an enum is profiled as one value, and so is never a category.
  const names = OPEN_ENDED.test(wordsOf(column.name)) ? undefined : categoriesOf(filled, rows, oneIn);
  return names && { column: column.name, in: names };
}

export function rangeGuess({ name, kind }: Column): ValidityCheck | undefined {
  const isAmount = kind === "number" && AMOUNT.test(wordsOf(name)) && !SIGNED.test(wordsOf(name));
  return isAmount ? { column: name, min: 0 } : undefined;
}

export function notNullGuess({ name }: Column): ValidityCheck | undefined {
  return OPTIONAL.test(wordsOf(name)) ? undefined : { column: name, not_null: true };
}
