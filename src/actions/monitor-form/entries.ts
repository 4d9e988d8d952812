import type { Choice, Values } from "../../blocks/form.ts";
import { noteBlock } from "../../cards/wording.ts";
import { chunks } from "../../lists.ts";
import { typed } from "../../monitors/fields.ts";
import type { EntryList } from "../../monitors/monitor-type.ts";
import { plural } from "../../monitors/words.ts";
import type { Page } from "../call.ts";

/* A type's list, such as a validity monitor's checks, as the form holds and shows it. */

export interface Listed {
  /** It stays the same when others go, so that a page which is sent late changes no other entry. */
  id: number;
  entry: object;
  /** Unticked. It stays on the form, to be ticked again. */
  isDropped?: boolean;
  /** As it was proposed, so it goes when the table changes. */
  isProposed?: boolean;
}

export interface ListState {
  listed: Listed[];
  lastId: number;
  page?: number;
  /** What was chosen under `PICKER`, until it has been done. */
  picked?: string;
  /** The entry whose page is on show. A new one has no id. */
  open?: { id?: number };
  /** The table that proposals were last made for, and what was read. */
  proposed?: { table: string; note: string };
}

export const PICKER = "list.pick";
export const [ADD, PROPOSE] = ["add", "propose"];
const PAGE = "list.page";
const KEEP = "list.keep.";
/** A Slack form holds 100 blocks. */
const A_PAGE = 20;

export function listStateOf(entries: readonly object[] = []): ListState {
  return { listed: entries.map((entry, index) => ({ id: index + 1, entry })), lastId: entries.length };
}

export const keptOf = ({ listed }: ListState): Listed[] => listed.filter(({ isDropped }) => !isDropped);

/** The page that shows the first of them comes into view. */
export function addEntries(state: ListState, entries: readonly object[], isProposed = false): void {
  if (entries.length) state.page = Math.floor(state.listed.length / A_PAGE);
  state.listed.push(...entries.map((entry) => ({ id: ++state.lastId, entry, isProposed })));
}

/** Moves the list's own values into its state, and gives the others. */
export function takeListValues(state: ListState, values: Values): { values: Values; isChanged: boolean } {
  let isChanged = false;
  for (const one of state.listed) {
    const isKept = values[`${KEEP}${one.id}`];
    if (isKept !== Boolean(one.isDropped)) continue;
    one.isDropped = !isKept;
    isChanged = true;
  }
  state.page = Number(typed(values, PAGE) ?? state.page ?? 0) || 0;
  state.picked ??= typed(values, PICKER);
  return { values: Object.fromEntries(Object.entries(values).filter(([id]) => !id.startsWith("list."))), isChanged };
}

export function listItems(list: EntryList, state: ListState): Page["items"] {
  const { noun } = list;
  const pages = chunks(
    state.listed.map((one, index) => ({ ...one, place: index + 1 })),
    A_PAGE,
  );
  const page = Math.min(state.page ?? 0, Math.max(pages.length - 1, 0));
  const shown = (pages[page] ?? []).map((one) => ({ ...one, label: `${one.place}. ${list.words(one.entry)}` }));
  const ranges = pages.map((own, index) => ({
    value: String(index),
    label: `${own[0]?.place} to ${own.at(-1)?.place}`,
  }));
  const choices: Choice[] = [
    { value: ADD, label: `Add a ${noun}` },
    { value: PROPOSE, label: `Propose ${noun}s` },
    ...shown.map(({ id, label }) => ({ value: String(id), label: `Change ${label}` })),
  ];
  const advice = [state.proposed?.note, shown.length > 0 && `Untick a ${noun} to drop it.`].filter(Boolean).join(" ");
  const items: (Page["items"][number] | false)[] = [
    { kind: "heading", text: plural(keptOf(state).length, noun) },
    advice !== "" && noteBlock(advice),
    pages.length > 1 && {
      kind: "select",
      id: PAGE,
      label: `Show ${noun}s`,
      value: String(page),
      choices: ranges,
      redraws: true,
    },
    ...shown.map(({ id, label, isDropped }) => ({
      kind: "toggle" as const,
      id: `${KEEP}${id}`,
      label,
      value: !isDropped,
    })),
    { kind: "select", id: PICKER, label: `Add or change a ${noun}`, choices, redraws: true },
  ];
  return items.filter((item) => item !== false);
}
