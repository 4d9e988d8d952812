import { setTimeout as sleep } from "node:timers/promises";
import type { App } from "../../app.ts";
import type { Block } from "../../blocks/card.ts";
import { button, buttons, listOf, shorten } from "../../cards/wording.ts";
import { monitorsByTable } from "../../definitions/watched.ts";
import { messageOf } from "../../errors.ts";
import { groupBy } from "../../lists.ts";
import { typed } from "../../monitors/fields.ts";
import { shortHash } from "../../monitors/spec.ts";
import { formatNumber, plural } from "../../monitors/words.ts";
import type { TableRef } from "../../queries/catalog.ts";
import { coverageCount, scheduledTables } from "../../store/coverage.ts";
import { ruleTroubles } from "../../store/rules.ts";
import { MINUTE, SECOND } from "../../time/duration.ts";
import type { Action, Dialog } from "../call.ts";
import { remembered } from "../catalog.ts";
import { pageLinks, pageOf } from "./pages.ts";

const PAGE_SIZE = 40;
const LISTING_WAIT_MS = 10 * SECOND;

interface SourceCoverage {
  source: string;
  /** In a sentence. A source that cannot be listed says so, and is never taken for covered. */
  text: string;
  unwatched: TableRef[];
}

async function coverageOf(app: App, name: string): Promise<SourceCoverage> {
  const source = app.sources.get(name);
  const [tables, named] = await Promise.all([
    remembered(source, "coverage", MINUTE, () => source.listTables()),
    scheduledTables(app.store.db, name),
  ]);
  const watched = await monitorsByTable(tables, named, (names) =>
    remembered(source, `names ${shortHash(names)}`, MINUTE, () => source.describe(names)),
  );
  const unwatched = tables.filter((table) => !watched.has(table.name));
  const text = `${formatNumber(watched.size)} of ${plural(tables.length, "table")} watched, ${formatNumber(unwatched.length)} unwatched.`;
  return { source: name, text, unwatched };
}

function coverageOfSources(app: App): Promise<SourceCoverage[]> {
  return Promise.all(
    Object.keys(app.config.sources).map((source) => {
      const unknown = (why: string): SourceCoverage => ({ source, text: `Coverage is unknown. ${why}`, unwatched: [] });
      return Promise.race([
        coverageOf(app, source).catch((error: unknown) => unknown(messageOf(error))),
        sleep(LISTING_WAIT_MS, unknown("Its tables are still being listed: ask again shortly."), { ref: false }),
      ]);
    }),
  );
}

function sourceLines(sources: readonly SourceCoverage[]): Block[] {
  return listOf(sources, 20, ({ source, text }) => [{ bold: `${source}: ` }, text]);
}

export const coverage: Action = {
  needs: "member",
  async run({ app, interaction }) {
    const { db } = app.store;
    const [count, troubles, sources] = await Promise.all([coverageCount(db), ruleTroubles(db), coverageOfSources(app)]);
    const kinds = [
      { label: "Could not check", count: count.erroring, filter: "error" },
      { label: "Learning", count: count.learning, filter: "learning" },
      { label: "With gaps", count: count.withGaps, filter: "gaps" },
      { label: "Paused", count: count.paused, filter: "paused" },
    ];
    const summary = `Coverage: ${plural(count.monitors, "monitor")}`;
    const blocks: Block[] = [
      ...sourceLines(sources),
      { kind: "facts", facts: kinds.map((kind) => ({ label: kind.label, value: formatNumber(kind.count) })) },
      ...listOf([...troubles.values()], 5, ({ message }) => message),
      { kind: "note", line: "A table is watched if a monitor on it runs on a schedule." },
      ...buttons(
        sources.some(({ unwatched }) => unwatched.length) &&
          button("Unwatched tables", "unwatched", "", { opensDialog: true }),
        ...kinds.map((kind) => kind.count > 0 && button(kind.label, "list", `status:${kind.filter}`)),
      ),
    ];
    await interaction.tell({ summary, title: summary, blocks });
  },
};

/** A dialog, since only editors may browse tables, and in Teams everyone sees the answer to a command. */
export const unwatchedDialog: Dialog<{ page: number }> = {
  needs: "editor",
  adjust(draft, before) {
    if (typed(draft.values, "search") !== typed(before, "search")) draft.state.page = 0;
  },
  submit(_, { state }, submitId) {
    // A new search starts from its first page, whichever button sent it.
    state.page = (state.page && Number(submitId)) || 1;
    return Promise.resolve();
  },
  async draw({ app }, { values, state }) {
    const sources = await coverageOfSources(app);
    const words = (typed(values, "search") ?? "").toLowerCase().split(/\s+/);
    const found = sources.flatMap(({ source, unwatched }) =>
      unwatched
        .filter(({ name }) => words.every((word) => `${source} ${name}`.toLowerCase().includes(word)))
        .map(({ name, path }) => ({ name, schema: path.at(-2) ?? "", on: sources.length > 1 ? ` on ${source}` : "" })),
    );
    const schemas = [...groupBy(found, ({ schema, on }) => schema + on)].sort(([, a], [, b]) => b.length - a.length);
    const largest = schemas.slice(0, 8).map(([schema, { length }]) => `${schema} (${formatNumber(length)})`);
    const paged = pageOf(found, state.page, PAGE_SIZE);
    const note = `Page ${paged.page} of ${paged.pages}. "rule" or "suggest SCHEMA" covers many at once.`;
    return {
      title: "Unwatched tables",
      items: [
        ...sourceLines(sources),
        { kind: "text", id: "search", label: "Search" },
        { kind: "text", line: found.length ? `By schema, most first: ${largest.join(", ")}` : "None found." },
        ...listOf(paged.items, PAGE_SIZE, ({ name, on }) => [{ code: shorten(name, 120) }, on]),
        { kind: "note", line: note },
      ],
      submits: [{ id: "search", label: "Search" }, ...pageLinks(paged)],
    };
  },
};
