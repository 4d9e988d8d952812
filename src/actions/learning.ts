import { randomUUID } from "node:crypto";
import type { Block } from "../blocks/card.ts";
import { submitsOf } from "../blocks/form.ts";
import { backtestBlocks, backtestText, recentPoints } from "../cards/backtest.ts";
import { incidentTarget } from "../cards/targets.ts";
import { deedNote } from "../cards/thread-notes.ts";
import { button, buttons, heading, noteBlock, say, textBlock } from "../cards/wording.ts";
import { UserError } from "../errors.ts";
import { unrepaired, type Anomaly, type IncidentWithMonitor } from "../incidents/incident.ts";
import { groupBy } from "../lists.ts";
import { dueFrom, type Monitor } from "../monitors/monitor.ts";
import { canBeTaught, forgetTraining, overrideKey, typeOf } from "../monitors/registry.ts";
import { timingOf } from "../monitors/timing.ts";
import { backtestChart } from "../outbox/charting.ts";
import { transact, type Transaction } from "../outbox/transaction.ts";
import { backtest } from "../runs/backtest.ts";
import { seriesKey } from "../series/point.ts";
import type { TrainingOverride } from "../series/training-overrides.ts";
import { monitorsNamed, saveStates } from "../store/monitors.ts";
import { addOverride, removeOverride } from "../store/series.ts";
import { HOUR } from "../time/duration.ts";
import { parseInstant } from "../time/instants.ts";
import { mergeRanges, type Range } from "../time/ranges.ts";
import { byName, liveMonitor, monitorNamed, record, unquoted, type Action, type Feature } from "./call.ts";
import { actionOf, resolveByHand, submitting, tellThreads } from "./incident-changes.ts";
import type { IncidentChange, IncidentDialog } from "./incident-changes.ts";
import { onButton, oneIncidentAt, readTarget, type TargetAction } from "./targets.ts";

/* What people tell the models, and what the models would have said. */

const undoButton = (overrideId: string): Block[] => buttons(button("Undo", "undo_lesson", overrideId));

/** The next run refits, since its overrides have changed. Storing the state voids a run that began without them. */
async function runSoon({ db, at }: Transaction, monitor: Monitor): Promise<void> {
  await saveStates(db, [{ ...monitor, state: { ...monitor.state, nextRunAt: dueFrom(monitor, at) } }]);
}

function rangeOf({ at, until, silence }: Anomaly, now: number): Range {
  if (until !== undefined) return { at, until };
  // An expected silence may go on for as long again, and no longer: an outage must not be excused for ever.
  return silence
    ? { at: silence.lastWriteAt + 1, until: now + Math.max(HOUR, now - silence.lastWriteAt) }
    : { at, until: now + 1 };
}

/** The anomalies that make a new level: not an outage, nor what came before the level steadied. */
function newLevelOf({ incident, monitor: { spec } }: IncidentWithMonitor): Anomaly[] {
  const hasRows = ({ value, column, silence }: Anomaly): boolean =>
    silence !== undefined || (value !== null && (value !== 0 || typeOf(spec).unit(spec, column) !== "count"));
  const level = [...groupBy(unrepaired(incident).filter(hasRows), seriesKey).values()].flatMap((own) => {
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

const markExpected =
  (kind: "one_off" | "new_normal"): IncidentChange =>
  async (transaction, { actor }, target) => {
    const { db, at } = transaction;
    const one = await oneIncidentAt(db, target, TEACHABLE);
    const { spec } = one.monitor;
    const anomalies = kind === "one_off" ? unrepaired(one.incident) : newLevelOf(one);
    const bySeries = [...groupBy(anomalies, (anomaly) => overrideKey(spec, anomaly))].map(([key, own]) => [
      key,
      mergeRanges(own.map((anomaly) => rangeOf(anomaly, at))),
    ]);
    const override: TrainingOverride = {
      id: randomUUID(),
      kind,
      ranges: Object.fromEntries(bySeries) as TrainingOverride["ranges"],
    };
    await addOverride(db, one.monitor.id, override, at);
    // Measuring a whole table again at once would only raise the one-off a second time.
    const wouldRepeat = kind === "one_off" && anomalies.some(({ until, silence }) => until === undefined && !silence);
    await (wouldRepeat ? saveStates(db, [one.monitor]) : runSoon(transaction, one.monitor));
    const deed = kind === "one_off" ? "marked this as a one-off" : "made this the new normal";
    await tellThreads(transaction, actor, [one], [`${deed}.`], undoButton(override.id));
    await resolveByHand(transaction, actor, [one], { resolution: "expected", deed });
  };

export const askExpected: TargetAction = {
  needs: "editor",
  async open({ app }, target) {
    const { incident } = await oneIncidentAt(app.store.db, target, TEACHABLE);
    return { dialog: "expected", state: { subject: incidentTarget(incident) } };
  },
};

const expectedDialog: IncidentDialog = {
  needs: "editor",
  async draw(caller, { state }) {
    const { monitor } = await oneIncidentAt(caller.app.store.db, await readTarget(caller, state.subject), TEACHABLE);
    const items = [
      heading(monitor.spec.name),
      textBlock([{ bold: "One-off" }, " keeps these points out of training, and the limits stay as they are."]),
      textBlock([{ bold: "New normal" }, " makes this level what the model expects from now on."]),
      noteBlock("Either resolves the incident, and can be undone from its thread."),
    ];
    return { title: "Expected", items, submits: submitsOf({ one_off: "One-off", new_normal: "New normal" }) };
  },
  submit: (caller, draft, submitId, finish) =>
    submitting(markExpected(submitId === "new_normal" ? "new_normal" : "one_off"))(caller, draft, submitId, finish),
};

const undoOverride: Action = {
  needs: "editor",
  async run({ app, actor, thread }, overrideId) {
    await transact(app, {}, async (transaction) => {
      const monitorId = await removeOverride(transaction.db, overrideId);
      if (!monitorId) throw new UserError("That has been undone already.");
      const monitor = await liveMonitor(transaction.db, monitorId);
      await runSoon(transaction, monitor);
      const deed = "undid that. The model is as it was before.";
      transaction.outgoing.post(thread, deedNote(actor, [deed]));
      await record(transaction, actor, "undid a change to the model", [{ monitor }]);
    });
  },
};

const retrain: Action = {
  needs: "editor",
  async run({ app, actor, interaction }, text) {
    const isName = (await monitorsNamed(app.store.db, [unquoted(text)])).length > 0;
    const [, name = text, date] = isName ? [] : (/^(.*)\ssince\s+(.+)$/is.exec(text.slice(0, 1000)) ?? []);
    const overrideId = randomUUID();
    const answer = await transact(app, {}, async (transaction) => {
      const { db, at } = transaction;
      const monitor = await monitorNamed(db, name);
      const { spec, state } = monitor;
      if (!typeOf(spec).learns(spec))
        throw new UserError(`${spec.name} has fixed limits, so there is nothing to train.`);
      const since = date === undefined ? 0 : parseInstant(date, timingOf(spec).zone);
      if (since > at) throw new UserError("That date is in the future.");
      const ranges = { "*": [{ at: since, until: at }] };
      await addOverride(db, monitor.id, { id: overrideId, kind: "retrain", ranges }, at);
      state.progress.memory = forgetTraining(spec, state.progress.memory);
      await runSoon(transaction, monitor);
      const from = date === undefined ? "all its history" : `its history since ${date.trim()}`;
      await record(transaction, actor, `retrained it on ${from}`, [{ monitor }]);
      return `${spec.name} is being trained again on ${from}.`;
    });
    app.events.emit("due");
    await interaction.tell(say(answer, answer, ...undoButton(overrideId)));
  },
};

const showBacktest: Action = {
  needs: "editor",
  async run({ app, interaction }, id) {
    const monitor = await liveMonitor(app.store.db, id);
    const { spec } = monitor;
    const { points } = await backtest(app, spec, monitor);
    const now = app.now();
    const chart = await backtestChart(app, spec, recentPoints(points, now));
    await interaction.tell({
      summary: backtestText(points, now),
      title: `Backtest of ${spec.name}`,
      blocks: backtestBlocks(spec, points, now, chart),
    });
  },
};

export const learning: Feature = {
  actions: {
    ask_expected: onButton(askExpected),
    new_normal: onButton(actionOf(markExpected("new_normal"), "editor")),
    undo_lesson: undoOverride,
  },
  dialogs: { expected: expectedDialog },
  commands: {
    backtest: { usage: "backtest NAME", about: "When it would have alerted.", action: byName(showBacktest) },
    retrain: { usage: "retrain NAME [since DATE]", about: "Learn again from the table's history.", action: retrain },
  },
};
