import { plural } from "../monitors/words.ts";

/** "a, b, c and 4 more" */
export function someOf(names: readonly string[], shown = 3): string {
  const more = names.length - shown;
  return `${names.slice(0, shown).join(", ")}${more > 0 ? ` and ${plural(more, "more", "more")}` : ""}`;
}
