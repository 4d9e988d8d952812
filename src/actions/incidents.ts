import { UserError } from "../errors.ts";
import { typeOf } from "../monitors/registry.ts";
import { tell } from "../outbox/announce-news.ts";
import { messagesAbout } from "../store/outbox.ts";
import { isChat } from "../outbox/job.ts";
import { saveStates } from "../store/monitors.ts";
import type { Feature } from "./call.ts";
import {
  actionOf,
  amend,
  deedTelling,
  opening,
  resolveByHand,
  submitting,
  unresolvedCases,
} from "./incident-changes.ts";
import type { Deed, IncidentDialog } from "./incident-changes.ts";
import { snooze, snoozeDialog } from "./snooze.ts";

const LONGEST_NOTE = 1000;

const acknowledge: Deed = async (transaction, caller, subject) => {
  const { actor } = caller;
  const unresolved = await unresolvedCases(transaction.db, subject, caller);
  const cases = unresolved.filter(({ incident }) => incident.state === "open");
  if (!cases.length)
    throw new UserError(`${unresolved[0].incident.ownerName ?? "Someone"} has acknowledged that already.`);
  const change = { state: "acknowledged" as const, owner: actor.id, ownerName: actor.name };
  await amend(transaction, actor, { subject, cases, change, deed: ["acknowledged this."] });
};

const assign: Deed = async (transaction, caller, subject, typedPerson) => {
  const { actor } = caller;
  const person = /^(to )?me$/i.test(typedPerson)
    ? actor.id
    : /(slack:[UWS]|teams:(?!19:))[\w:=-]+/.exec(typedPerson)?.[0];
  if (!person) throw new UserError('Say whom to assign it to: a person, or "me".');
  const cases = await unresolvedCases(transaction.db, subject, caller);
  const change = { owner: person, ownerName: person === actor.id ? actor.name : null };
  const deed = ["assigned this to ", { person, name: change.ownerName ?? undefined, notify: true }, "."];
  await amend(transaction, actor, { subject, cases, change, deed });
};

const resolveWithNote: Deed = async (transaction, caller, subject, typedNote) => {
  const { db } = transaction;
  const note = typedNote.trim() || null;
  if (note && note.length > LONGEST_NOTE) throw new UserError(`A note has at most ${LONGEST_NOTE} characters.`);
  const cases = await unresolvedCases(db, subject, caller);
  const hasOwnThread = (await messagesAbout(db, [subject])).some(({ destination }) => isChat(destination));
  // An incident's own thread gets this as its resolution.
  if (subject.startsWith("summary:") || !hasOwnThread)
    await tell(
      transaction,
      subject,
      cases,
      deedTelling(caller.actor, subject, ["resolved this.", note ? ` Note: ${note}` : ""]),
    );
  await resolveByHand(transaction, caller.actor, cases, { resolution: "by_hand", deed: "resolved the incident", note });
};

const acceptSchema: Deed = async (transaction, { actor }, subject) => {
  const [one] = await unresolvedCases(transaction.db, subject);
  const { spec, state } = one.monitor;
  const accepted = typeOf(spec).accept?.(spec, state.progress.memory);
  if (!accepted) throw new UserError("That monitor has no change to accept.");
  if ("required" in accepted) {
    const columns = accepted.required.slice(0, 10).join(", ");
    throw new UserError(`The monitor's own definition requires ${columns}. Edit the monitor to accept this.`);
  }
  state.progress.memory = accepted.memory;
  Object.assign(state, { status: "ok", statusSince: transaction.at });
  await saveStates(transaction.db, [one.monitor]);
  await resolveByHand(transaction, actor, [one], { resolution: "expected", deed: "accepted the schema change" });
};

const resolveDialog: IncidentDialog = {
  needs: "member",
  draw: () => ({
    title: "Resolve",
    items: [
      {
        kind: "text",
        id: "note",
        label: "Note",
        multiline: true,
        hint: "If it is still failing, the next run opens a new incident.",
      },
    ],
    submits: [{ id: "resolve", label: "Resolve" }],
  }),
  submit: submitting(resolveWithNote, "note"),
};

const assignDialog: IncidentDialog = {
  needs: "member",
  draw: () => ({
    title: "Assign",
    items: [{ kind: "person", id: "person", label: "To" }],
    submits: [{ id: "assign", label: "Assign" }],
  }),
  submit: submitting(assign, "person"),
};

export const onCall: Feature = {
  actions: {
    acknowledge: actionOf(acknowledge),
    assign: actionOf(assign),
    resolve: actionOf(resolveWithNote),
    snooze: actionOf(snooze),
    accept_schema: actionOf(acceptSchema, "editor"),
    ask_snooze: opening("snooze"),
    ask_resolve: opening("resolve"),
    ask_assign: opening("assign"),
  },
  dialogs: { snooze: snoozeDialog, resolve: resolveDialog, assign: assignDialog },
};
