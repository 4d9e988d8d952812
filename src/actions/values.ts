import { findingId, valuesBlocks } from "../cards/values.ts";
import { UserError } from "../errors.ts";
import { findingsOf } from "../incidents/findings.ts";
import { unrepaired } from "../incidents/incident.ts";
import { canShowValues } from "../monitors/registry.ts";
import { transact } from "../outbox/transaction.ts";
import { readValues } from "../runs/values.ts";
import { record, type Action, type Feature } from "./call.ts";
import { readOnly } from "./drafts.ts";
import { oneIncidentAt, readTarget } from "./targets.ts";

/** Its target is an incident or a message, and after a space the id of a finding other than the strongest. */
export const showValues: Action = {
  needs: "editor",
  async open(call, text) {
    const { app, actor } = call;
    const [target = "", id] = text.split(" ");
    const refusal = "This incident has no finding about a column's values.";
    const wanted = { allows: canShowValues, refusal, evenResolved: true };
    const one = await oneIncidentAt(app.store.db, await readTarget(call, target), wanted);
    const anomalies = unrepaired(one.incident).length ? unrepaired(one.incident) : one.incident.anomalies;
    const findings = findingsOf(anomalies).filter(({ lead }) => lead.column !== undefined);
    const finding = findings.find((candidate) => id === undefined || findingId(candidate) === id);
    if (!finding) throw new UserError(id ? "That finding is no longer part of the incident." : refusal);
    const found = await readValues(app, one, finding.lead);
    const deed = `looked at the values of ${finding.lead.column}`;
    if (found !== "hidden") await transact(app, {}, (transaction) => record(transaction, actor, deed, [one]));
    // A page without a draft: nothing of it is stored.
    return { ...readOnly("Values", ...valuesBlocks(one, finding, findings, found)), holdsValues: true };
  },
};

export const showingValues: Feature = { actions: { values: showValues } };
