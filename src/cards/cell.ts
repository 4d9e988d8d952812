import { clip, type Inline } from "../blocks/card.ts";

/* A value from the warehouse, as text that does nothing and hides nothing. */

/** What steers a terminal or the direction of text, or looks like a space or like nothing. */
const UNSEEN = /[\p{Cc}\p{Cf}\p{Surrogate}]|[^\P{Z} ]/gu;
const LONGEST_SHOWN = 80;

/** JSON that means the same, with those characters spelt out. */
export function escapeUnseen(json: string): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(UNSEEN, (found) => (found === "\n" ? found : found.split("").map(escaped).join("")));
}

/** Quotes show what the eye would miss: no text at all, spaces at an end, a line break, or the word NULL. */
export function cellText(value: string | null, limit = LONGEST_SHOWN): string {
  if (value === null) return "NULL";
  const needsQuotes = /^$|^\s|\s$|^null$/iu.test(value) || value.search(UNSEEN) >= 0;
  return needsQuotes ? escapeUnseen(JSON.stringify(clip(value, limit))) : clip(value, limit);
}

export const cellWords = (value: string | null): Inline => (value === null ? "NULL" : { code: cellText(value) });
