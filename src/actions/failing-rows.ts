import { anomalyId, failingRowsBlocks } from "../cards/failing-rows.ts";
import { leadFirst } from "../cards/message.ts";
import type { Actor } from "../channels/interaction.ts";
import { UserError } from "../errors.ts";
import { rowFindings, type RowFinding } from "../incidents/failing-rows.ts";
import type { Anomaly } from "../incidents/incident.ts";
import type { FailingRows } from "../monitors/failing-rows.ts";
import { transact } from "../outbox/transaction.ts";
import { CheckError } from "../queries/errors.ts";
import { readFailingRows } from "../runs/failing-rows.ts";
import type { RunServices } from "../services.ts";
import { record, type Action, type Feature } from "./call.ts";
import { readOnly } from "./drafts.ts";
import { incidentsAt, readTarget } from "./targets.ts";

/** The look is on record before anyone sees a row. */
export async function lookAtRows(
  app: RunServices,
  actor: Actor,
  finding: RowFinding,
  anomaly: Anomaly,
): Promise<FailingRows[]> {
  const found = await readFailingRows(app, finding.monitor, anomaly);
  const deed = `looked at the failing rows${anomaly.column === undefined ? "" : ` of ${anomaly.column}`}`;
  await transact(app, {}, (transaction) => record(transaction, actor, deed, [finding]));
  return found;
}

/** Its target is an incident or a message, and after a space the id of an anomaly other than the worst. */
export const showRows: Action = {
  needs: "editor",
  async open(call, text) {
    const { app, actor } = call;
    const [target = "", id] = text.split(" ");
    const incidents = await incidentsAt(app.store.db, await readTarget(call, target));
    const all = leadFirst(incidents)
      .filter(({ monitor }) => monitor.archivedAt === null)
      .flatMap(rowFindings);
    const chosen = all
      .flatMap((finding) => [finding.lead, ...finding.otherBuckets].map((anomaly) => ({ finding, anomaly })))
      .find(({ finding, anomaly }) => id === undefined || anomalyId(finding, anomaly) === id);
    if (!chosen)
      throw new UserError(
        id ? "That finding is no longer part of the incident." : "This incident is not about particular rows.",
      );
    // The other findings are still offered, since they may be on another source.
    const found = await lookAtRows(app, actor, chosen.finding, chosen.anomaly).catch((error: unknown) => {
      if (error instanceof CheckError || error instanceof UserError) return { error: error.message };
      throw error;
    });
    // A page without a draft: nothing of it is stored.
    return { ...readOnly("Failing rows", ...failingRowsBlocks({ ...chosen, found }, all, target)), holdsValues: true };
  },
};

export const showingRows: Feature = { actions: { rows: showRows } };
