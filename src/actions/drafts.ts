import { randomUUID } from "node:crypto";
import { isField, type Choice, type Field, type Form, type Values } from "../blocks/form.ts";
import { textBlock } from "../cards/wording.ts";
import { UserError } from "../errors.ts";
import { findDraft, removeDraft, saveDraft } from "../store/documents.ts";
import type { Db } from "../store/store.ts";
import { requirePermission, type Caller, type Dialog, type Draft, type NewDraft, type Page } from "./call.ts";

type FormUser = Omit<Caller, "thread">;

export function readOnly(title: string, ...items: Page["items"]): Page {
  return { title, items, submits: [] };
}

/** The entered value wins over the field's default. */
function filledIn(field: Field, values: Values): Field {
  return field.id in values ? ({ ...field, value: values[field.id] } as Field) : field;
}

/** Runs dialogs from drafts in the store, so that any replica can take any step. */
export class Drafts {
  readonly #dialogs: Record<string, Dialog>;
  readonly #explain: (error: unknown) => string;

  constructor(dialogs: Record<string, Dialog>, explain: (error: unknown) => string) {
    this.#dialogs = dialogs;
    this.#explain = explain;
  }

  async #load(user: FormUser, id: string, entered: Values = {}): Promise<[Caller, Dialog, Draft]> {
    const { app, actor } = user;
    const draft = await findDraft<Draft>(app.store.db, id, actor.id);
    const dialog = draft && this.#dialogs[draft.dialog];
    if (!draft || !dialog) throw new UserError("This form has been sent already, or has expired. Open it again.");
    requirePermission(app, actor, dialog.needs);
    const before = draft.values;
    Object.assign(draft, { values: { ...before, ...entered }, errors: {} });
    dialog.adjust?.(draft, before);
    return [{ ...user, thread: draft.thread }, dialog, draft];
  }

  async #draw(caller: Caller, dialog: Dialog, id: string, draft: Draft): Promise<Form> {
    const { app, actor } = caller;
    const page = await dialog.draw(caller, draft);
    const items = page.items.map((item) =>
      isField(item) ? { ...filledIn(item, draft.values), error: draft.errors[item.id] } : item,
    );
    const shown = new Set(page.items.filter(isField).map((field) => field.id));
    const homeless = Object.entries(draft.errors).filter(([fieldId]) => !shown.has(fieldId));
    const warnings = homeless.map(([fieldId, message]) => textBlock([{ bold: `${fieldId || "Not done"}: ` }, message]));
    await saveDraft(app.store.db, id, actor.id, draft, app.now());
    return { ...page, draftId: id, items: [...warnings, ...items] };
  }

  /** A failure becomes a page that says so: a dialog must never hang on its loading view. */
  async guarded<Result>(work: () => Promise<Result>): Promise<Result | Form> {
    try {
      return await work();
    } catch (error) {
      return { draftId: "", ...readOnly("tablewatch", textBlock(this.#explain(error))) };
    }
  }

  async open(caller: Caller, first: NewDraft | Page): Promise<Form> {
    if (!("dialog" in first)) return { ...first, draftId: "" };
    const dialog = this.#dialogs[first.dialog];
    if (!dialog) throw new Error(`No dialog "${first.dialog}"`);
    const { privateItems, ...draft } = first;
    const form = await this.#draw(caller, dialog, randomUUID(), {
      values: {},
      ...draft,
      thread: caller.thread,
      errors: {},
    });
    return privateItems ? { ...form, items: privateItems, holdsValues: true } : form;
  }

  change(user: FormUser, id: string, values: Values): Promise<Form> {
    return this.guarded(async () => {
      const [caller, dialog, draft] = await this.#load(user, id, values);
      return this.#draw(caller, dialog, id, draft);
    });
  }

  submit(user: FormUser, id: string, submitId: string, values: Values): Promise<Form | undefined> {
    return this.guarded(async () => {
      const [caller, dialog, draft] = await this.#load(user, id, values);
      // Removing the draft in the same transaction makes a form that is sent twice take effect once.
      const finish = async (db: Db): Promise<void> => {
        if (!(await removeDraft(db, id))) throw new UserError("This form has been sent already.");
      };
      await dialog
        .submit(caller, draft, submitId, finish)
        .catch((error: unknown) => (draft.errors[""] = this.#explain(error)));
      const open = await findDraft(caller.app.store.db, id, caller.actor.id);
      return open ? this.#draw(caller, dialog, id, draft) : undefined;
    });
  }

  async search(user: FormUser, id: string, fieldId: string, query: string): Promise<Choice[]> {
    try {
      const [caller, dialog, draft] = await this.#load(user, id);
      return ((await dialog.search?.(caller, draft, fieldId, query.trim())) ?? []).slice(0, 100);
    } catch (error) {
      // A picker has no place for a message. The form itself shows why a source cannot be read.
      this.#explain(error);
      return [];
    }
  }
}
