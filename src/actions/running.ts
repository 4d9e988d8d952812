import { resultCard } from "../cards/result.ts";
import { buttons, runNowButton, say } from "../cards/wording.ts";
import { UserError } from "../errors.ts";
import { rerunRanges } from "../incidents/catch-up.ts";
import { lookback } from "../monitors/keys.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { typeOf } from "../monitors/registry.ts";
import { timingOf } from "../monitors/timing.ts";
import { durationMs } from "../monitors/values.ts";
import type { Subject } from "../outbox/job.ts";
import { transact } from "../outbox/outgoing.ts";
import type { Order } from "../runs/prepare.ts";
import { runMonitors } from "../runs/run.ts";
import { monitorsInTrouble } from "../store/monitors.ts";
import { byName, liveMonitor, record, type Action, type Call, type Caller, type Dialog, type Feature } from "./call.ts";
import { casesInView } from "./incident-changes.ts";

const present = (monitor: Monitor, lookbackMs?: number): Order => ({ monitor, scope: { kind: "present", lookbackMs } });

/** Runs monitors for a person, and answers in the thread that they asked in, or else to them alone. */
async function runFor(caller: Caller | Call, orders: readonly Order[], deed: "ran it" | "reran it"): Promise<void> {
  const { app, actor, thread } = caller;
  const results = await runMonitors(app, orders, { trigger: "person" });
  const isPublic = thread.threadRef !== undefined || !("interaction" in caller);
  const card = resultCard(isPublic ? [{ person: actor.id, name: actor.name }, ` ${deed}. `] : [], results);
  await transact(app, {}, async (transaction) => {
    if (isPublic) transaction.outgoing.post(thread, card);
    await record(
      transaction,
      actor,
      deed,
      results.map(({ monitor, incident }) => ({ monitorId: monitor.id, incidentId: incident?.id })),
    );
  });
  if (!isPublic) await caller.interaction.tell(card);
}

const run: Action = {
  needs: "member",
  async run(call, id) {
    const monitor = await liveMonitor(call.app.store.db, id);
    const runNow = runNowButton(monitor);
    if (!runNow.opensDialog) return runFor(call, [present(monitor)], "ran it");
    await call.interaction.tell(
      say(`${monitor.spec.name} runs on demand, with a lookback.`, undefined, ...buttons(runNow)),
    );
  },
};

const rerun: Action = {
  needs: "member",
  async run(call, target) {
    const [subject = ""] = target.split(" ");
    const cases = await casesInView(call.app.store.db, subject as Subject, call);
    const orders = cases.flatMap(({ monitor, incident }): Order | [] => {
      const ranges = rerunRanges(incident);
      if (monitor.archivedAt !== null || incident.resolution === "closed") return [];
      if (ranges.length && timingOf(monitor.spec).scanning) return { monitor, scope: { kind: "ranges", ranges } };
      // An on-demand check is repeated with the lookback that it failed.
      const limit = incident.anomalies.at(-1)?.high;
      return incident.state === "resolved" ? [] : present(monitor, limit && limit * 1000);
    });
    if (!orders.length) throw new UserError("That is resolved, and has nothing left to measure again.");
    await runFor(call, [...new Map(orders.map((order) => [order.monitor.id, order])).values()], "reran it");
  },
};

const retryTrouble: Action = {
  needs: "member",
  async run(call, id) {
    const monitors = await monitorsInTrouble(call.app.store.db, id);
    if (!monitors.length) throw new UserError("That is over: its monitors have a verdict again.");
    await runFor(
      call,
      monitors.map((monitor) => present(monitor)),
      "ran it",
    );
  },
};

const lookbackDialog: Dialog<{ monitorId: string }> = {
  needs: "member",
  draw: () => ({
    title: "Run now",
    items: [{ kind: "text", id: "lookback", label: "Lookback", hint: "Passes if any row is newer than this." }],
    submits: [{ id: "run", label: "Run" }],
  }),
  async submit(caller, { values, errors, state }, _, finish) {
    const { data, error } = lookback.safeParse(values.lookback);
    if (error) return void (errors.lookback = error.issues[0]?.message ?? "");
    const { db } = caller.app.store;
    const monitor = await liveMonitor(db, state.monitorId);
    await finish(db);
    await runFor(caller, [present(monitor, durationMs(data))], "ran it");
  },
};

const askLookback: Action = {
  needs: "member",
  async open({ app }, monitorId) {
    const { spec } = await liveMonitor(app.store.db, monitorId);
    return {
      dialog: "lookback",
      state: { monitorId },
      values: { lookback: typeOf(spec).lookback?.(spec)?.fallback ?? "6h" },
    };
  },
};

export const running: Feature = {
  actions: { run, rerun, retry_trouble: retryTrouble, ask_lookback: askLookback },
  dialogs: { lookback: lookbackDialog },
  commands: { run: { usage: "run NAME", about: "Run it now.", action: byName(run) } },
};
