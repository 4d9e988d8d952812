import { clip, type Block, type Card } from "../../blocks/card.ts";
import { encodeTarget } from "../../cards/targets.ts";
import { button, buttons, noteBlock, rowBlock, say, statusLabel } from "../../cards/wording.ts";
import { UserError } from "../../errors.ts";
import { groupBy } from "../../lists.ts";
import { ownerOf } from "../../monitors/monitor.ts";
import { MONITOR_TYPES } from "../../monitors/registry.ts";
import { didYouMean, findType } from "../../monitors/spec.ts";
import { formatNumber, plural } from "../../monitors/words.ts";
import { listMonitors, type Listing } from "../../store/monitors.ts";
import { unquoted, type Action, type Call, type Feature } from "../call.ts";
import { pageLinks, pageOf } from "../pages.ts";

const PAGE_SIZE = 15;
// A button carries the search, with a filter and a page added, in 200 characters.
const MAX_SEARCH_LENGTH = 150;

/** Most in need of a look first. */
const STATES = ["error", "anomaly", "empty", "learning", "pending", "new", "ok", "paused"] as const;
type State = (typeof STATES)[number];
const SYNONYMS: Record<string, State> = { healthy: "ok", erroring: "error", errors: "error", failing: "anomaly" };

const stateOf = ({ paused, status }: Listing): State => (paused ? "paused" : (status ?? "new"));

function labelOf(state: State): string {
  return state === "paused" ? "Paused" : statusLabel(state === "new" ? null : state);
}

function refuseValue(key: string, typed: string, values: readonly string[]): never {
  throw new UserError(`${key}: takes ${values.join(", ")}.${didYouMean(typed, values)}`);
}

type Test = (monitor: Listing) => boolean;

const FILTERS: Record<string, (value: string) => Test> = {
  status(value) {
    if (value === "gaps") return ({ gaps, paused }) => gaps > 0 && !paused;
    const state =
      STATES.find((known) => known === value || known === SYNONYMS[value]) ??
      refuseValue("status", value, [...STATES, "gaps"]);
    return (monitor) => stateOf(monitor) === state;
  },
  type(value) {
    const [name] = findType(value) ?? refuseValue("type", value, Object.keys(MONITOR_TYPES));
    return ({ type }) => type === name;
  },
  source: (value) => (monitor) => monitor.source.toLowerCase() === value,
  rule: (value) => (monitor) => ownerOf(monitor).rule?.toLowerCase() === value,
  owner(value) {
    if (value !== "chat" && value !== "file") refuseValue("owner", value, ["chat", "file"]);
    return ({ owner }) => owner.startsWith(value);
  },
};

const TERM = new RegExp(`(?:(${[...Object.keys(FILTERS), "page"].join("|")}): ?)?(["“][^"”]*["”]|\\S+)`, "g");

function parseSearch(typed: string): { tests: Test[]; search: string; page: number } {
  const terms = [...typed.toLowerCase().matchAll(TERM)];
  const asked = terms.filter(([, key]) => key !== "page");
  const search = asked.map(([whole]) => whole).join(" ");
  if (search.replace(/ status:\w+$/, "").length > MAX_SEARCH_LENGTH)
    throw new UserError(`A search has at most ${MAX_SEARCH_LENGTH} characters.`);
  const tests = asked.map(([, key = "", quoted = ""]): Test => {
    const value = unquoted(quoted);
    const holdsWord: Test = (one) => `${one.name} ${one.table ?? ""} ${one.type}`.toLowerCase().includes(value);
    return FILTERS[key]?.(value) ?? holdsWord;
  });
  return { tests, search, page: Number.parseInt(terms.findLast(([, key]) => key === "page")?.[2] ?? "") || 1 };
}

function rowOf(monitor: Listing): Block {
  const { id, name, type, table, source, paused, nextRunAt, gaps } = monitor;
  const facts = [
    labelOf(stateOf(monitor)),
    ...(nextRunAt === null && !paused ? ["not scheduled"] : []),
    ...(gaps > 0 ? [plural(Number(gaps), "gap")] : []),
    `${MONITOR_TYPES[type]?.label ?? type} on `,
  ];
  const line = [{ bold: clip(name, 150) }, `\n${facts.join(" · ")}`, { code: clip(table ?? source, 150) }];
  return rowBlock(line, button("Show", "show", encodeTarget({ kind: "monitor", id })));
}

async function listCard({ app }: Call, typed: string): Promise<Card> {
  const { tests, search, page } = parseSearch(typed);
  const all = await listMonitors(app.store.db);
  if (!all.length) return say('There are no monitors yet. "create" makes one; "suggest" and "rule" make many.');
  const found = all.filter((monitor) => tests.every((test) => test(monitor)));
  const help =
    "Search by words, and filter with status:, type:, source:, rule: or owner:, as in orders status:anomaly.";
  if (!found.length) return say(`None of ${plural(all.length, "monitor")} matches "${search}". ${help}`);

  const byState = groupBy(found, stateOf);
  const paged = pageOf(
    STATES.flatMap((state) => byState.get(state) ?? []),
    page,
    PAGE_SIZE,
  );
  const summary = search
    ? `${formatNumber(found.length)} of ${plural(all.length, "monitor")}: ${search}`
    : plural(all.length, "monitor");
  const filters = (byState.size > 1 ? STATES : []).flatMap((state) => {
    const count = byState.get(state)?.length;
    return count ? button(`${labelOf(state)} (${formatNumber(count)})`, "list_page", `${search} status:${state}`) : [];
  });
  return {
    summary,
    title: summary,
    blocks: [
      ...buttons(...filters),
      ...paged.items.map(rowOf),
      noteBlock(`Page ${paged.page} of ${paged.pages}. ${help}`),
      ...buttons(...pageLinks(paged).map(({ id, label }) => button(label, "list_page", `${search} page:${id}`))),
    ],
  };
}

const list: Action = { needs: "member", run: async (call, text) => call.interaction.tell(await listCard(call, text)) };

export const listing: Feature = {
  commands: { list: { usage: "list [WORDS] [status:S] [type:T]", about: "Find monitors.", action: list } },
  actions: {
    list,
    list_page: { needs: "member", run: async (call, text) => call.interaction.retell(await listCard(call, text)) },
  },
};
