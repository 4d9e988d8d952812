import type { App } from "../app.ts";
import type { Block } from "../blocks/card.ts";
import { investigationBlocks, type Findings, type Surroundings } from "../cards/investigation.ts";
import { deedNote } from "../cards/thread-notes.ts";
import { UserError } from "../errors.ts";
import { startedAt, type IncidentWithMonitor } from "../incidents/incident.ts";
import { tellEach } from "../outbox/announce-news.ts";
import { casesOf, withMonitors } from "../outbox/cases.ts";
import type { Subject } from "../outbox/job.ts";
import { transact } from "../outbox/outgoing.ts";
import { CheckError } from "../queries/errors.ts";
import { lookInWarehouse } from "../runs/investigate.ts";
import { lineageOf } from "../runs/lineage.ts";
import { incidentsById, incidentsOpenedIn } from "../store/incidents.ts";
import { hasSchemaMonitor, unresolvedBriefs } from "../store/overview.ts";
import { HOUR } from "../time/duration.ts";
import { record, type Action, type Dialog, type Feature } from "./call.ts";

const NEAR_MS = 6 * HOUR;
const MOST_NEARBY = 300;

async function surroundingsOf(app: App, { incident, monitor: { spec } }: IncidentWithMonitor): Promise<Surroundings> {
  const { db } = app.store;
  const table = spec.table?.toLowerCase();
  const upstream = new Set((await lineageOf(app, spec.source))?.(table));
  const relationOf = (other: string | undefined): Surroundings["nearby"][number]["relation"] =>
    !other
      ? undefined
      : other.toLowerCase() === table
        ? "same table"
        : upstream.has(other.toLowerCase())
          ? "upstream"
          : undefined;
  const related = (await unresolvedBriefs(db)).filter(
    ({ monitor }) => monitor.spec.source === spec.source && relationOf(monitor.spec.table),
  );
  const near = { at: startedAt(incident) - NEAR_MS, until: incident.openedAt + NEAR_MS };
  const found = [
    ...(await incidentsById(
      db,
      related.map((one) => one.incident.id),
    )),
    ...(await incidentsOpenedIn(db, spec.source, near, MOST_NEARBY)),
  ];
  const others = [...new Map(found.map((one) => [one.id, one])).values()].filter(({ id }) => id !== incident.id);
  const nearby = (await withMonitors(db, others))
    .map((other) => ({ other, relation: relationOf(other.monitor.spec.table) }))
    .sort((a, b) => Number(!a.relation) - Number(!b.relation));
  return { nearby, watchesSchema: await hasSchemaMonitor(db, spec.source, spec.table ?? "") };
}

/** The blocks are kept in the draft, so that Share posts exactly what the editor has seen. */
interface Investigation {
  subject: Subject;
  blocks: Block[];
}

const about = (cases: readonly IncidentWithMonitor[]) =>
  cases.map(({ monitor, incident }) => ({ monitorId: monitor.id, incidentId: incident.id }));

const investigate: Action = {
  needs: "editor",
  async open({ app, actor }, target) {
    const subject = target.split(" ")[0] as Subject;
    if (!subject.startsWith("incident:")) throw new UserError("Press Open on one incident, then Investigate.");
    const [one] = await casesOf(app.store.db, subject);
    if (!one) throw new UserError("That incident no longer exists.");
    await transact(app, {}, (transaction) => record(transaction, actor, "investigated the incident", about([one])));
    const findings = await lookInWarehouse(app, one).catch((error: unknown): Findings => {
      if (error instanceof CheckError) return { error: error.message };
      throw error;
    });
    const state: Investigation = {
      subject,
      blocks: investigationBlocks(one, findings, await surroundingsOf(app, one)),
    };
    return { dialog: "investigation", state };
  },
};

const investigation: Dialog<Investigation> = {
  needs: "editor",
  draw: (_, { state }) => ({
    title: "Investigate",
    items: [
      ...state.blocks,
      { kind: "note", line: "Only you see this. Share posts all of it in the incident's thread." },
    ],
    submits: [{ id: "share", label: "Share" }],
  }),
  submit: ({ app, actor, thread }, { state }, _, finish) =>
    transact(app, {}, async (transaction) => {
      await finish(transaction.db);
      const cases = await casesOf(transaction.db, state.subject);
      const note = deedNote(actor, ["shared an investigation."]);
      const card = { ...note, blocks: [...note.blocks, ...state.blocks] };
      // Row values go to the one thread that the editor chose, where there is one.
      if (thread.threadRef) transaction.outgoing.post(thread, card);
      else await tellEach(transaction, cases, { note: () => card });
      await record(transaction, actor, "shared an investigation", about(cases));
    }),
};

export const investigating: Feature = { actions: { investigate }, dialogs: { investigation } };
