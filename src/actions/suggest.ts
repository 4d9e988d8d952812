import { randomUUID } from "node:crypto";
import { clip } from "../blocks/card.ts";
import type { Field } from "../blocks/form.ts";
import { suggestBillText, type Bill } from "../cards/bill.ts";
import { button, buttons, listOf, say } from "../cards/wording.ts";
import { defaultSource, settleSpec, type Settings } from "../config/config.ts";
import { acceptSuggestions, suggestMonitors, type Suggestion } from "../definitions/suggest.ts";
import { UserError } from "../errors.ts";
import { typeOf } from "../monitors/registry.ts";
import { plural } from "../monitors/words.ts";
import { needsConsent } from "../runs/estimate.ts";
import { findDraft, removeDraft, saveDraft } from "../store/documents.ts";
import { record, unquoted, type Action, type Call, type Dialog, type Feature } from "./call.ts";
import { announce, NOTIFY_FIELDS, notifyValuesOf, readNotify, searchChannels } from "./many/notify.ts";
import { channelProblem } from "./monitor-form/trial.ts";
import { firstValues } from "./monitor-form/values.ts";
import { pageLinks, pageOf } from "./pages.ts";

/** What a request found. It is kept as a draft of the person who asked. */
interface Found {
  id: string;
  suggestions: Suggestion[];
  skipped: string[];
}

const PAGE_SIZE = 20;
const PROGRESS_NOTES = 3;

function readTarget(settings: Settings, text: string): { source?: string; schema: string } {
  const [, first = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(text.trim()) ?? [];
  const usual = defaultSource(settings);
  if (Object.hasOwn(settings.sources, first) && (rest || !usual)) return { source: first, schema: unquoted(rest) };
  const names = Object.keys(settings.sources);
  if (!usual && names.length) throw new UserError(`Name the source first: suggest ${names[0]} SCHEMA.`);
  return { source: usual, schema: unquoted(text).slice(0, 500) };
}

/** A request that waits for its editor's consent. It is kept as their draft, so that it is carried out once. */
interface Waiting {
  text: string;
}

/** Says what will be read. Gives whether to go on now; if not, its button does. */
async function tellBill({ app, actor, interaction }: Call, text: string, bill: Bill): Promise<boolean> {
  if (!needsConsent(bill)) {
    await interaction.tell(say(suggestBillText(bill)));
    return true;
  }
  const id = randomUUID();
  await saveDraft(app.store.db, id, actor.id, { text } satisfies Waiting, app.now());
  const words = `${suggestBillText(bill)} No rows have been read yet. To read less, give a pattern such as "suggest raw.order*".`;
  await interaction.tell(say(words, words, ...buttons(button("Read it", "suggest_anyway", id, { style: "primary" }))));
  return false;
}

// The answers hold counts alone: only editors may browse tables, and in Teams everyone sees them.
async function propose(call: Call, text: string, hasConsent: boolean): Promise<void> {
  const { app, actor, interaction } = call;
  const { source, schema } = readTarget(app.config, text);
  const skipped: string[] = [];
  let notes = 0;
  const onProgress = async (done: number, total: number): Promise<void> => {
    if (done === total || done / total < notes / PROGRESS_NOTES) return;
    notes++;
    const tables = plural(total, "table");
    await interaction.tell(say(done ? `Backtested ${done} of ${tables}…` : `Backtesting monitors for ${tables}…`));
  };
  let goesOn = true as boolean;
  const mayRead = hasConsent ? undefined : async (bill: Bill) => (goesOn = await tellBill(call, text, bill));
  const suggestions = await suggestMonitors(app, source, schema, onProgress, (reason) => skipped.push(reason), mayRead);
  if (!goesOn) return;
  if (!suggestions.length && !skipped.length) return interaction.tell(say("Every table there is watched already."));
  const found: Found = { id: randomUUID(), suggestions, skipped };
  await saveDraft(app.store.db, found.id, actor.id, found, app.now());
  const tables = new Set(suggestions.map(({ spec }) => spec.table)).size;
  const summary = `${plural(suggestions.length, "monitor")} suggested for ${plural(tables, "table")}. Nothing is created yet.`;
  const review = button("Review", "review_suggestions", found.id, { opensDialog: true, style: "primary" });
  await interaction.tell(say(summary, summary, ...buttons(review)));
}

const suggest: Action = { needs: "editor", run: (call, text) => propose(call, text, false) };

const suggestAnyway: Action = {
  needs: "editor",
  async run(call, id) {
    const { db } = call.app.store;
    const waiting = await findDraft<Partial<Waiting>>(db, id, call.actor.id);
    if (waiting?.text === undefined || !(await removeDraft(db, id)))
      throw new UserError('That request is used, expired or someone else\'s. Ask again with "suggest".');
    await propose(call, waiting.text, true);
  },
};

const review: Action = {
  needs: "editor",
  async open({ app, actor, thread }, id) {
    const found = await findDraft<Partial<Found>>(app.store.db, id, actor.id);
    if (!found?.suggestions)
      throw new UserError('These suggestions are used, expired or someone else\'s. Ask again with "suggest".');
    const values = notifyValuesOf(firstValues(app.config, thread.destination));
    return { dialog: "suggestions", state: { ...found, page: 1 }, values };
  },
};

const tickId = (index: number): string => `accept_${index}`;

function tickFor({ spec, backtest }: Suggestion, index: number): Field {
  const by = spec.time_column ? `, by ${spec.time_column}` : "";
  const hint = `${spec.table}${by}. ${typeOf(spec).describe(spec)}. ${backtest}`;
  return { kind: "toggle", id: tickId(index), label: clip(spec.name, 70), hint, value: true };
}

const dialog: Dialog<Found & { page: number }> = {
  needs: "editor",
  search: ({ app }, _draft, _fieldId, query) => searchChannels(app.config, query),
  draw(_, { state: { suggestions, skipped, page }, values }) {
    const paged = pageOf(suggestions, page, PAGE_SIZE);
    const leftOut = listOf(paged.page === 1 ? skipped : [], 5, (reason) => `Left out ${clip(reason, 300)}`);
    if (!suggestions.length) return { title: "Suggestions", items: leftOut, submits: [] };
    const line = `Page ${paged.page} of ${paged.pages}. Create takes what is ticked among all ${suggestions.length}.`;
    const anyTicked = suggestions.some((_one, index) => values[tickId(index)] !== false);
    return {
      title: "Suggestions",
      items: [
        ...NOTIFY_FIELDS,
        ...paged.items.map((one, index) => tickFor(one, paged.first + index)),
        ...leftOut,
        { kind: "note", line },
      ],
      submits: [
        { id: "create", label: "Create" },
        ...pageLinks(paged),
        anyTicked ? { id: "none", label: "Untick all" } : { id: "all", label: "Tick all" },
      ],
    };
  },
  async submit(caller, draft, submitId, finish) {
    const { app, actor } = caller;
    const { state, values } = draft;
    if (submitId === "all" || submitId === "none")
      return state.suggestions.forEach((_, index) => (values[tickId(index)] = submitId === "all"));
    if (submitId !== "create") return void (state.page = Number(submitId) || 1);

    const specs = state.suggestions
      .filter((_, index) => values[tickId(index)] !== false)
      .map(({ spec }) => {
        const { value, problems } = settleSpec(app.config, { ...spec, notify: readNotify(values) });
        if (!value) throw new UserError(problems[0]?.message ?? "");
        return value;
      });
    const [sample] = specs;
    if (!sample) throw new UserError("Tick at least one monitor.");
    const unreachable = await channelProblem(caller, sample);
    if (unreachable) return void (draft.errors.notify = unreachable);
    await acceptSuggestions(app, specs, actor.id, async (transaction, ids) => {
      await finish(transaction.db);
      await removeDraft(transaction.db, state.id);
      const about = ids.map((id) => ({ monitor: { id } }));
      await record(transaction, actor, "created the monitor from a suggestion", about);
      const deed = `created ${plural(ids.length, "suggested monitor")}. "list" shows how their first runs go.`;
      announce(transaction, actor, sample, deed);
    });
  },
};

export const suggesting: Feature = {
  commands: {
    suggest: { usage: "suggest [SOURCE] SCHEMA", about: "Propose monitors, each with its backtest.", action: suggest },
  },
  actions: { review_suggestions: review, suggest_anyway: suggestAnyway },
  dialogs: { suggestions: dialog },
};
