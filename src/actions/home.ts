import type { App } from "../app.ts";
import type { Card } from "../blocks/card.ts";
import { homeCardOf, type Excerpt } from "../cards/home.ts";
import { byUrgency, type Brief } from "../incidents/incident.ts";
import { noisiestMonitors } from "../store/incidents.ts";
import { monitorsById } from "../store/monitors.ts";
import { coverage, neverRepairedIds, unresolvedBriefs } from "../store/overview.ts";
import { DAY } from "../time/duration.ts";
import { isEditor } from "./call.ts";
import type { Actor } from "../channels/interaction.ts";
import { casesById } from "./overviews.ts";

const SHOWN = { open: 8, others: 4 };
const NOISE = { withinMs: 30 * DAY, leastIncidents: 2 };

const idsOf = (briefs: readonly Brief[]): string[] => briefs.map(({ incident }) => incident.id);

/** Only the incidents on show are read whole. */
export async function homeCard(app: App, actor: Actor): Promise<Card> {
  const { db } = app.store;
  const excerpt = async (ids: readonly string[], shown: number): Promise<Excerpt> => ({
    total: ids.length,
    cases: await casesById(db, ids.slice(0, shown)),
  });
  const open = byUrgency(await unresolvedBriefs(db), app.now());
  const noise = await noisiestMonitors(db, app.now() - NOISE.withinMs, 5 * SHOWN.others);
  const monitors = await monitorsById(
    db,
    noise.map(({ monitorId }) => monitorId),
  );
  const noisiest = noise.flatMap(({ monitorId, count }) => {
    const monitor = monitors.find(({ id }) => id === monitorId);
    return monitor?.archivedAt === null && count >= NOISE.leastIncidents ? { monitor, count } : [];
  });
  return homeCardOf({
    open: await excerpt(idsOf(open), SHOWN.open),
    mine: await excerpt(idsOf(open.filter(({ incident }) => incident.owner === actor.id)), SHOWN.others),
    neverRepaired: await excerpt(await neverRepairedIds(db), SHOWN.others),
    coverage: await coverage(db),
    noisiest: noisiest.slice(0, SHOWN.others),
    canEdit: isEditor(app, actor),
  });
}
