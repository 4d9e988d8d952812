import { randomUUID } from "node:crypto";
import { clip } from "../blocks/card.ts";
import { submitsOf, type Field } from "../blocks/form.ts";
import { findingLabel } from "../cards/findings.ts";
import { incidentTarget } from "../cards/targets.ts";
import { heading, noteBlock, textBlock } from "../cards/wording.ts";
import { UserError } from "../errors.ts";
import { findingsOf } from "../incidents/findings.ts";
import { unrepaired, type Anomaly, type IncidentWithMonitor } from "../incidents/incident.ts";
import { dropAnomalies } from "../incidents/transitions.ts";
import { groupBy } from "../lists.ts";
import { typed } from "../monitors/fields.ts";
import { canBeTaught, overrideKey, typeOf } from "../monitors/registry.ts";
import type { Spec } from "../monitors/spec.ts";
import { storeIncidents } from "../outbox/transaction.ts";
import { seriesKey } from "../series/point.ts";
import type { TrainingOverride } from "../series/training-overrides.ts";
import { saveStates } from "../store/monitors.ts";
import { addOverride } from "../store/series.ts";
import { HOUR } from "../time/duration.ts";
import { mergeRanges, type Range } from "../time/ranges.ts";
import { record, type Feature } from "./call.ts";
import { actionOf, resolveByHand, submitting, tellThreads } from "./incident-changes.ts";
import type { IncidentChange, IncidentDialog } from "./incident-changes.ts";
import { runSoon, undoButton } from "./learning.ts";
import { onButton, oneIncidentAt, readTarget, type TargetAction } from "./targets.ts";

/* Expected: telling a model that an incident, or a part of one, was no fault. */

function rangeOf({ at, until, silence }: Anomaly, now: number): Range {
  if (until !== undefined) return { at, until };
  // An expected silence may go on for as long again, and no longer: an outage must not be excused for ever.
  return silence
    ? { at: silence.lastWriteAt + 1, until: now + Math.max(HOUR, now - silence.lastWriteAt) }
    : { at, until: now + 1 };
}

/** The anomalies that make a new level: not an outage, nor what came before the level steadied. */
function newLevelOf(spec: Spec, anomalies: readonly Anomaly[]): Anomaly[] {
  const hasRows = ({ value, column, statistic, silence }: Anomaly): boolean =>
    silence !== undefined ||
    (value !== null && (value !== 0 || typeOf(spec).unit(spec, column, statistic) !== "count"));
  const level = [...groupBy(anomalies.filter(hasRows), seriesKey).values()].flatMap((own) => {
    const steadySince = own.at(-1)?.steadySince ?? -Infinity;
    return own.filter(({ at, until }) => until === undefined || at >= steadySince);
  });
  if (level.length) return level;
  throw new UserError("No rows at all cannot be the new normal. Pause or delete the monitor if the table is retired.");
}

const TEACHABLE = {
  allows: canBeTaught,
  refusal:
    "Its limits are fixed, so nothing can be marked as expected. Edit the monitor's limits, or snooze or resolve the incident.",
};

const WHOLE = "whole";

interface Part {
  value: string;
  label: string;
  anomalies: Anomaly[];
}

/** What can be marked by itself: each finding, after its column if that has several. The strongest come first. */
function partsOf({ incident, monitor: { spec } }: IncidentWithMonitor): Part[] {
  const byColumn = groupBy(findingsOf(unrepaired(incident)), ({ lead }) => lead.column ?? "");
  return [...byColumn].flatMap(([column, findings]) => [
    ...(column && findings.length > 1
      ? [
          {
            value: `column ${column}`,
            label: `the findings in ${column}`,
            anomalies: findings.flatMap(({ points }) => points),
          },
        ]
      : []),
    ...findings.map(({ key, lead, points }) => ({ value: key, label: findingLabel(spec, lead), anomalies: points })),
  ]);
}

/** `chosen` is the value of a part, or else the whole incident is meant. */
const markExpected =
  (kind: "one_off" | "new_normal", chosen = WHOLE): IncidentChange =>
  async (transaction, { actor }, target) => {
    const { db, at } = transaction;
    const one = await oneIncidentAt(db, target, TEACHABLE);
    const { incident, monitor } = one;
    const all = unrepaired(incident);
    const part = partsOf(one).find(({ value }) => value === chosen);
    if (!part && chosen !== WHOLE) throw new UserError("That part of the incident is no longer failing.");
    const marked = part?.anomalies ?? all;
    const anomalies = kind === "one_off" ? marked : newLevelOf(monitor.spec, marked);
    const bySeries = [...groupBy(anomalies, (anomaly) => overrideKey(monitor.spec, anomaly))].map(([key, own]) => [
      key,
      mergeRanges(own.map((anomaly) => rangeOf(anomaly, at))),
    ]);
    const override: TrainingOverride = {
      id: randomUUID(),
      kind,
      ranges: Object.fromEntries(bySeries) as TrainingOverride["ranges"],
    };
    await addOverride(db, monitor.id, override, at);
    // Measuring a whole table again at once would only raise the one-off a second time.
    const wouldRepeat = kind === "one_off" && anomalies.some(({ until, silence }) => until === undefined && !silence);
    await (wouldRepeat ? saveStates(db, [monitor]) : runSoon(transaction, monitor));

    const isPart = part && marked.length < all.length;
    const what = isPart ? clip(part.label, 200) : "this";
    const deed = kind === "one_off" ? `marked ${what} as a one-off` : `made ${what} the new normal`;
    await tellThreads(transaction, actor, [one], [`${deed}.`], undoButton(override.id));
    if (!isPart) return resolveByHand(transaction, actor, [one], { resolution: "expected", deed });
    // If nothing else stands, the other findings have passed, and stay on record as never repaired.
    const ending = { at, resolution: "by_hand", by: actor.name } as const;
    await storeIncidents(transaction, [dropAnomalies(incident, (anomaly) => marked.includes(anomaly), ending)]);
    await record(transaction, actor, deed, [one]);
  };

export const askExpected: TargetAction = {
  needs: "editor",
  async open({ app }, target) {
    const { incident } = await oneIncidentAt(app.store.db, target, TEACHABLE);
    return { dialog: "expected", state: { subject: incidentTarget(incident) } };
  },
};

function partField(parts: readonly Part[]): Field {
  const choices = parts.slice(0, 99).map(({ value, label }) => ({ value, label: `Only ${label}` }));
  return {
    kind: "select",
    id: "part",
    label: "What was expected",
    hint: "If you choose a part, the rest of the incident stays open.",
    value: WHOLE,
    choices: [{ value: WHOLE, label: "The whole incident" }, ...choices],
  };
}

const expectedDialog: IncidentDialog = {
  needs: "editor",
  async draw(caller, { state }) {
    const one = await oneIncidentAt(caller.app.store.db, await readTarget(caller, state.subject), TEACHABLE);
    const parts = partsOf(one);
    const items = [
      heading(one.monitor.spec.name),
      ...(parts.length > 1 ? [partField(parts)] : []),
      textBlock([{ bold: "One-off" }, " keeps these points out of training, and the limits stay as they are."]),
      textBlock([{ bold: "New normal" }, " makes this level what the model expects from now on."]),
      noteBlock("Either resolves what it covers, and can be undone from the incident's thread."),
    ];
    return { title: "Expected", items, submits: submitsOf({ one_off: "One-off", new_normal: "New normal" }) };
  },
  submit(caller, draft, submitId, finish) {
    const change = markExpected(submitId === "new_normal" ? "new_normal" : "one_off", typed(draft.values, "part"));
    return submitting(change)(caller, draft, submitId, finish);
  },
};

export const expecting: Feature = {
  actions: {
    ask_expected: onButton(askExpected),
    new_normal: onButton(actionOf(markExpected("new_normal"), "editor")),
  },
  dialogs: { expected: expectedDialog },
};
