import { submitsOf, type Values } from "../../blocks/form.ts";
import type { EntryList } from "../../monitors/monitor-type.ts";
import { parseSpec, type Problem, type Spec } from "../../monitors/spec.ts";
import { entriesOf } from "../../monitors/registry.ts";
import { findProblems } from "../../runs/problems.ts";
import type { Caller, Draft, Page } from "../call.ts";
import { addEntries, keptOf, PICKER, type Listed, type ListState } from "./entries.ts";
import { errorsOf, type FormState, type ResolvedDraft } from "./read.ts";

/* The page on which one entry of a list is added or changed. */

/** Keeps its fields apart from the monitor's own of the same name. */
export const ENTRY = "entry.";

type ListDraft = Draft<FormState>;

const prefixed = <Value>(record: Record<string, Value>): Record<string, Value> =>
  Object.fromEntries(Object.entries(record).map(([id, value]) => [ENTRY + id, value]));

function pageValues({ values }: ListDraft): Values {
  const own = Object.entries(values).filter(([id]) => id.startsWith(ENTRY));
  return Object.fromEntries(own.map(([id, value]) => [id.slice(ENTRY.length), value]));
}

export function closeEntry(draft: ListDraft, state: ListState): void {
  draft.values = Object.fromEntries(Object.entries(draft.values).filter(([id]) => !id.startsWith(ENTRY)));
  state.open = undefined;
}

export function openEntry(draft: ListDraft, list: EntryList, state: ListState, one?: Listed): void {
  closeEntry(draft, state);
  state.open = { id: one?.id };
  if (one) Object.assign(draft.values, prefixed(list.valuesOf(one.entry)));
}

export function drawEntry(draft: ListDraft, list: EntryList, { open }: ListState): Page {
  const isNew = open?.id === undefined;
  return {
    title: `${isNew ? "Add a" : "Change a"} ${list.noun}`,
    items: list.fields(pageValues(draft)).map((field) => ({ ...field, id: ENTRY + field.id })),
    submits: submitsOf({ keep_entry: "Done", ...(!isNew && { remove_entry: "Remove" }), back: "Back" }),
  };
}

function entryErrors(draft: ListDraft, list: EntryList, problems: readonly Problem[]): Record<string, string> {
  const values = pageValues(draft);
  const byField = problems.map(({ path: [, , key], message }) => [list.fieldOf(key?.toString(), values), message]);
  return prefixed(Object.fromEntries(byField.toReversed()) as Record<string, string>);
}

/** Errors by field. Where only entries are at fault, the page of the first of them is opened. */
export function placeProblems(
  draft: ListDraft,
  list: EntryList | undefined,
  problems: readonly Problem[],
): Record<string, string> {
  const state = draft.state.list;
  const placeOf = ({ path }: Problem): PropertyKey | undefined => (path[0] === list?.key ? path[1] : undefined);
  const others = problems.filter((problem) => placeOf(problem) === undefined);
  const place = problems[0] && placeOf(problems[0]);
  if (!list || !state || others.length || place === undefined)
    return errorsOf(others.map((one) => (one.path[0] === list?.key ? { ...one, path: [PICKER] } : one)));
  openEntry(draft, list, state, keptOf(state)[Number(place)]);
  return entryErrors(
    draft,
    list,
    problems.filter((problem) => placeOf(problem) === place),
  );
}

/** The page closes only on an entry that the warehouse accepts, as far as it can tell. */
export async function keepEntry(
  { app }: Caller,
  draft: ListDraft,
  { type: { list }, input }: ResolvedDraft,
): Promise<void> {
  const state = draft.state.list;
  if (!list || !state?.open) return;
  const before = state.listed.find(({ id }) => id === state.open?.id);
  const { input: typed, errors } = list.read(pageValues(draft), before?.entry);
  if (Object.keys(errors).length) return void (draft.errors = prefixed(errors));
  const { type, source, table = "none" } = input;
  const { value: alone, problems } = parseSpec({ type, source, table, name: `new ${list.noun}`, [list.key]: [typed] });
  const found = problems ?? (await findProblems(app, [alone as Spec]))[0]?.problems ?? [];
  const [entry] = alone ? entriesOf(alone) : [];
  if (found.length || !entry) return void (draft.errors = entryErrors(draft, list, found));
  if (before) Object.assign(before, { entry, isDropped: false, isProposed: false });
  else addEntries(state, [entry]);
  closeEntry(draft, state);
}
