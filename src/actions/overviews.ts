import type { Card } from "../blocks/card.ts";
import { HISTORY_LINES, historyCard } from "../cards/history.ts";
import { unrepairedRow } from "../cards/home.ts";
import { incidentRow } from "../cards/incident.ts";
import { button, buttons, say } from "../cards/wording.ts";
import { UserError } from "../errors.ts";
import { worstFirst } from "../incidents/incident.ts";
import { idsOf } from "../lists.ts";
import { plural } from "../monitors/words.ts";
import { recentActivities, recentRuns, recentVersions } from "../store/history.ts";
import { incidentsById, incidentsOf } from "../store/incidents.ts";
import { monitorById } from "../store/monitors.ts";
import { neverRepairedIds, unresolvedByUrgency } from "../store/overview.ts";
import { byName, type Action, type Call, type Feature } from "./call.ts";
import { pageLinks, pageOf } from "./pages.ts";
import { incidentsAt, readTarget } from "./targets.ts";

const PAGE_SIZE = 12;

const QUALIFIERS: Record<string, string> = { open: " open", mine: " of yours", unrepaired: " never repaired" };

/** `list` is `open`, `mine`, `unrepaired` or a message, as a button carries it. */
async function idsIn(call: Call, list: string): Promise<string[]> {
  const { store, now } = call.app;
  if (list === "unrepaired") return neverRepairedIds(store.db);
  if (!Object.hasOwn(QUALIFIERS, list)) {
    const shown = await incidentsAt(store.db, await readTarget(call, list));
    return worstFirst(shown, now()).map(({ incident }) => incident.id);
  }
  const open = await unresolvedByUrgency(store.db, now());
  return idsOf(open.filter(({ owner }) => list === "open" || owner === call.actor.id));
}

/** Its buttons count pages from 0. */
async function listCard(call: Call, list: string, asked: number): Promise<Card> {
  const { store, now } = call.app;
  const ids = await idsIn(call, list);
  const title = `${plural(ids.length, "incident")}${QUALIFIERS[list] ?? " in this summary"}`;
  if (!ids.length) return say(`No incidents${QUALIFIERS[list] ?? ""}. "list" shows monitors that have no verdict.`);
  const paged = pageOf(ids, asked + 1, PAGE_SIZE);
  const shown = await incidentsById(store.db, paged.items);
  const rows = shown.map((one) => (list === "unrepaired" ? unrepairedRow(one) : incidentRow(one, now())));
  const links = pageLinks(paged).map(({ id, label }) => button(label, "list_incidents", `${Number(id) - 1} ${list}`));
  const place = paged.pages > 1 ? `, page ${paged.page} of ${paged.pages}` : "";
  return { summary: title, title: title + place, blocks: [...rows, ...buttons(...links)] };
}

const listIncidents: Action = {
  needs: "member",
  async run(call, target) {
    const [page = "", list = "open"] = target.split(" ");
    await call.interaction.retell(await listCard(call, list, Number(page) || 0));
  },
};

const incidents: Action = {
  needs: "member",
  async run(call, typed) {
    const list = typed.trim().toLowerCase() || "open";
    if (!Object.hasOwn(QUALIFIERS, list))
      throw new UserError('Use "incidents", "incidents mine" or "incidents unrepaired".');
    await call.interaction.tell(await listCard(call, list, 0));
  },
};

const history: Action = {
  needs: "member",
  async run({ app, interaction }, id) {
    const { db } = app.store;
    const monitor = await monitorById(db, id);
    if (!monitor) throw new UserError("That monitor no longer exists.");
    await interaction.tell(
      historyCard({
        monitor,
        incidents: await incidentsOf(db, id, HISTORY_LINES),
        activities: await recentActivities(db, id, HISTORY_LINES),
        versions: await recentVersions(db, id, HISTORY_LINES + 1),
        runs: await recentRuns(db, id, HISTORY_LINES),
      }),
    );
  },
};

export const overviews: Feature = {
  actions: { list_incidents: listIncidents, history },
  commands: {
    incidents: {
      usage: "incidents [mine|unrepaired]",
      about: "Open incidents, the most urgent first.",
      action: incidents,
    },
    history: {
      usage: "history NAME",
      about: "Its incidents, runs and edits, and who did what.",
      action: byName(history),
    },
  },
};
