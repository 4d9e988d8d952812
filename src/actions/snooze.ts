import { seriesLabel } from "../cards/wording.ts";
import { storeChanges } from "../definitions/change.ts";
import { UserError } from "../errors.ts";
import type { IncidentWithMonitor } from "../incidents/incident.ts";
import { choices, typed } from "../monitors/fields.ts";
import { duration, durationMs } from "../monitors/values.ts";
import { subjectOf } from "../outbox/cases.ts";
import type { Subject } from "../outbox/job.ts";
import type { Transaction } from "../outbox/outgoing.ts";
import { DAY, MINUTE } from "../time/duration.ts";
import { requirePermission, type Caller } from "./call.ts";
import {
  amend,
  resolveByHand,
  submitting,
  unresolvedCases,
  type Deed,
  type IncidentDialog,
} from "./incident-changes.ts";

const snoozeLength = duration(MINUTE, 30 * DAY);

function snoozeEnd(length: string, now: number): number {
  const { data, error } = snoozeLength.safeParse(length.replace(/^for /i, "") || "1h");
  if (error) throw new UserError(error.issues[0]?.message);
  return now + (durationMs(data) ?? 0);
}

export const snooze: Deed = async (transaction, caller, subject, length) => {
  const snoozedUntil = snoozeEnd(length, transaction.at);
  const cases = await unresolvedCases(transaction.db, subject, caller);
  await amend(transaction, caller.actor, {
    subject,
    cases,
    change: { snoozedUntil },
    deed: ["snoozed this until ", { time: snoozedUntil }, "."],
  });
  transaction.outgoing.setTimer("wake", subject, snoozedUntil);
};

const RETIRE = "For good (retire the group)";
const WHOLE = "whole";

function failingGroups({ incident }: IncidentWithMonitor): (string | null)[] {
  const groups = incident.anomalies.flatMap(({ state, group }) => (state === "standing" ? [group] : []));
  return [...new Set(groups)].filter((group) => group !== undefined);
}

/** Stops judging one group, for a time or for good. The incident goes on if another group is failing. */
async function muteGroup(
  transaction: Transaction,
  { app, actor }: Caller,
  subject: Subject,
  groupKey: string,
  length: string,
): Promise<void> {
  if (length === RETIRE) requirePermission(app, actor, "editor");
  const until = length === RETIRE ? null : snoozeEnd(length, transaction.at);
  const [one] = await unresolvedCases(transaction.db, subject);
  const { monitor, incident } = one;
  const group = failingGroups(one).find((failing) => JSON.stringify(failing) === groupKey);
  if (group === undefined) throw new UserError("That group is no longer failing.");
  await storeChanges(transaction, [{ ...monitor, mutes: { ...monitor.mutes, [groupKey]: until } }], actor.id);
  const anomalies = incident.anomalies.map((anomaly) =>
    anomaly.group === group && anomaly.state === "standing" ? { ...anomaly, state: "passed" as const } : anomaly,
  );
  const deed = `${until === null ? "retired" : `snoozed for ${length}`} ${seriesLabel(monitor.spec, { group })}`;
  if (anomalies.some(({ state }) => state === "standing")) {
    await amend(transaction, actor, {
      subject: subjectOf(one),
      cases: [one],
      change: { anomalies },
      deed: [`${deed}.`],
    });
  } else
    await resolveByHand(transaction, actor, [one], {
      resolution: "by_hand",
      deed: "resolved the incident",
      note: deed,
    });
}

export const snoozeDialog: IncidentDialog = {
  needs: "member",
  async draw({ app }, { state }) {
    const [one] = await unresolvedCases(app.store.db, state.subject);
    const groups = state.subject.startsWith("incident:") ? failingGroups(one).slice(0, 99) : [];
    const lengths = choices("30m", "1h", "4h", "12h", "1d", "3d", "7d", ...(groups.length ? [RETIRE] : []));
    const scopes = groups.map((group) => ({
      value: JSON.stringify(group),
      label: `Only ${seriesLabel(one.monitor.spec, { group })}`,
    }));
    const what = {
      id: "scope",
      label: "What",
      value: WHOLE,
      choices: [{ value: WHOLE, label: "The whole incident" }, ...scopes],
    };
    return {
      title: "Snooze",
      items: [
        {
          kind: "select",
          id: "length",
          label: "For",
          value: "1h",
          choices: lengths,
          hint: "It comes back if it is still failing.",
        },
        ...(groups.length ? [{ kind: "select" as const, ...what }] : []),
      ],
      submits: [{ id: "snooze", label: "Snooze" }],
    };
  },
  async submit(caller, draft, submitId, finish) {
    const scope = typed(draft.values, "scope") ?? WHOLE;
    if (scope === WHOLE && draft.values.length === RETIRE)
      return void (draft.errors.scope = "Choose the group to retire.");
    const deed: Deed =
      scope === WHOLE
        ? snooze
        : (transaction, _, subject, length) => muteGroup(transaction, caller, subject, scope, length || "1h");
    await submitting(deed, "length")(caller, draft, submitId, finish);
  },
};
