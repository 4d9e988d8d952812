import type { Card } from "../blocks/card.ts";
import { HISTORY_LINES, historyCard } from "../cards/history.ts";
import { unrepairedRow } from "../cards/home.ts";
import { incidentRow, worstFirst } from "../cards/summary.ts";
import { button, buttons, say } from "../cards/wording.ts";
import { UserError } from "../errors.ts";
import { byUrgency, type IncidentWithMonitor } from "../incidents/incident.ts";
import { plural } from "../monitors/words.ts";
import { withMonitors } from "../outbox/cases.ts";
import type { Subject } from "../outbox/job.ts";
import { recentActivities, recentRuns, recentVersions } from "../store/history.ts";
import { incidentsById, incidentsOf } from "../store/incidents.ts";
import { monitorById } from "../store/monitors.ts";
import { neverRepairedIds, unresolvedBriefs } from "../store/overview.ts";
import type { Db } from "../store/store.ts";
import { byName, type Action, type Call, type Feature } from "./call.ts";
import { casesInView } from "./incident-changes.ts";

const PAGE_SIZE = 12;

export async function casesById(db: Db, ids: readonly string[]): Promise<IncidentWithMonitor[]> {
  return withMonitors(db, await incidentsById(db, ids));
}

/** `list` is `open`, `mine`, `unrepaired` or a summary's subject. */
async function idsIn(call: Call, list: string): Promise<string[]> {
  const { db } = call.app.store;
  if (list === "unrepaired") return neverRepairedIds(db);
  const all = list.startsWith("summary:")
    ? worstFirst(await casesInView(db, list as Subject, call))
    : byUrgency(await unresolvedBriefs(db), call.app.now());
  return all
    .filter(({ incident }) => list !== "mine" || incident.owner === call.actor.id)
    .map(({ incident }) => incident.id);
}

const QUALIFIERS: Record<string, string> = { open: " open", mine: " of yours", unrepaired: " never repaired" };

async function pageOf(call: Call, list: string, asked: number): Promise<Card> {
  const ids = await idsIn(call, list);
  const title = `${plural(ids.length, "incident")}${QUALIFIERS[list] ?? " in this summary"}`;
  if (!ids.length) return say(`No incidents${QUALIFIERS[list] ?? ""}. "list" shows monitors that have no verdict.`);
  const pages = Math.ceil(ids.length / PAGE_SIZE);
  // The list may have shrunk since the button was drawn.
  const page = Math.min(asked, pages - 1);
  const cases = await casesById(call.app.store.db, ids.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE));
  return {
    summary: title,
    title: pages > 1 ? `${title}, page ${page + 1} of ${pages}` : title,
    blocks: [
      ...cases.map(list === "unrepaired" ? unrepairedRow : incidentRow),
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
