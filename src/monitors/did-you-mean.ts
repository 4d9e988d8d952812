import { closest, distance } from "fastest-levenshtein";

/** " Did you mean …?", if one of the words is near enough to be the one meant. */
export function didYouMean(typed: string, words: readonly string[]): string {
  const nearest = words.length ? closest(typed.toLowerCase(), words) : "";
  return nearest && distance(typed.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, typed.length / 3)
    ? ` Did you mean "${nearest}"?`
    : "";
}
