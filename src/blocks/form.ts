import type { Block } from "./card.ts";

export interface Choice {
  /** Any text of any length: a renderer whose platform limits values must still give back this one. */
  value: string;
  label: string;
}

interface Input {
  /** The path in the zod schema that validates it, such as `threshold.min`. */
  id: string;
  label: string;
  hint?: string;
  error?: string;
  /** The rest of the form depends on it: where the platform can, a change is sent at once and the form redrawn. */
  redraws?: boolean;
}

/** Every field may be left blank as far as the platform knows; zod decides what is required. */
export type Field = Input &
  (
    | { kind: "text"; value?: string; placeholder?: string; multiline?: boolean }
    /** At most 100 choices. */
    | { kind: "select"; value?: string; choices: readonly Choice[] }
    /** Choices come from `ChatHandler.search` as the user types; a choice's label is its value. */
    | { kind: "search"; value?: string }
    | { kind: "search_many"; value?: readonly string[] }
    | { kind: "toggle"; value?: boolean }
    /** `slack:C…` or `teams:<conversation id>`. */
    | { kind: "channel"; value?: string }
    /** `slack:U…` or `teams:<object id>`. */
    | { kind: "person"; value?: string }
  );

/** What the user has entered, by field id: every field on show is present, a blank one as "" or []. */
export type Values = Record<string, string | readonly string[] | boolean>;

export interface Submit {
  id: string;
  label: string;
}

export function submitsOf(labels: Record<string, string>): Submit[] {
  return Object.entries(labels).map(([id, label]) => ({ id, label }));
}

export interface Form {
  /** The stored draft that this form shows. It comes back with every change, search and submit. */
  draftId: string;
  title: string;
  items: readonly (Field | Block)[];
  /** The first is the main one. Each sends all the values. With none, the form is only there to be read. */
  submits: readonly Submit[];
  /** It shows values from the warehouse, so it must be neither stored nor logged. */
  holdsValues?: boolean;
}

export function isField(item: Field | Block): item is Field {
  return "id" in item;
}
