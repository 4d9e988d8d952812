import type { Card } from "../blocks/card.ts";
import { HISTORY_LINES, historyCard } from "../cards/history.ts";
import { unrepairedRow } from "../cards/home.ts";
import { incidentRow } from "../cards/incident.ts";
import { button, buttons, say } from "../cards/wording.ts";
import { UserError } from "../errors.ts";
import { worstFirst } from "../incidents/incident.ts";
import { plural } from "../monitors/words.ts";
import { recentActivities, recentRuns, recentVersions } from "../store/history.ts";
import { incidentsById, incidentsOf, withMonitors } from "../store/incidents.ts";
import { monitorById } from "../store/monitors.ts";
import { neverRepairedIds, unresolvedByUrgency } from "../store/overview.ts";
import { byName, type Action, type Call, type Feature } from "./call.ts";
import { incidentsAt, readTarget } from "./targets.ts";

const PAGE_SIZE = 12;

const QUALIFIERS: Record<string, string> = { open: " open", mine: " of yours", unrepaired: " never repaired" };

/** `list` is `open`, `mine`, `unrepaired` or a message, as a button carries it. */
async function idsIn(call: Call, list: string): Promise<string[]> {
  const { store, now } = call.app;
  if (list === "unrepaired") return neverRepairedIds(store.db);
  if (!Object.hasOwn(QUALIFIERS, list))
    return worstFirst(await incidentsAt(store.db, await readTarget(call, list)), now()).map(
      ({ incident }) => incident.id,
    );
  const open = await unresolvedByUrgency(store.db, now());
  return open.filter(({ owner }) => list === "open" || owner === call.actor.id).map(({ id }) => id);
}

async function pageOf(call: Call, list: string, asked: number): Promise<Card> {
  const ids = await idsIn(call, list);
  const title = `${plural(ids.length, "incident")}${QUALIFIERS[list] ?? " in this summary"}`;
  if (!ids.length) return say(`No incidents${QUALIFIERS[list] ?? ""}. "list" shows monitors that have no verdict.`);
  const pages = Math.ceil(ids.length / PAGE_SIZE);
  // The list may have shrunk since the button was drawn.
  const page = Math.min(asked, pages - 1);
  const { store, now } = call.app;
  const shown = await withMonitors(
    store.db,
    await incidentsById(store.db, ids.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)),
  );
  return {
    summary: title,
    title: pages > 1 ? `${title}, page ${page + 1} of ${pages}` : title,
    blocks: [
      ...shown.map((one) => (list === "unrepaired" ? unrepairedRow(one) : incidentRow(one, now()))),
      ...buttons(
        page > 0 && button("Previous", "list_incidents", `${page - 1} ${list}`),
        page < pages - 1 && button("Next", "list_incidents", `${page + 1} ${list}`),
      ),
    ],
  };
}

const listIncidents: Action = {
  needs: "member",
  async run(call, target) {
    const [page = "", list = "open"] = target.split(" ");
    await call.interaction.retell(await pageOf(call, list, Number(page) || 0));
  },
};

const incidents: Action = {
  needs: "member",
  async run(call, typed) {
    const list = typed.trim().toLowerCase() || "open";
    if (!Object.hasOwn(QUALIFIERS, list))
      throw new UserError('Use "incidents", "incidents mine" or "incidents unrepaired".');
    await call.interaction.tell(await pageOf(call, list, 0));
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
