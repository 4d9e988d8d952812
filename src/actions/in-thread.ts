import type { App } from "../app.ts";
import { splitSubject } from "../outbox/job.ts";
import { incidentById } from "../store/incidents.ts";
import { messageByRef } from "../store/outbox.ts";
import type { Action } from "./call.ts";
import type { Interaction } from "../channels/interaction.ts";

/** Words that act on the incident or summary of the thread. What follows the word is passed on after its subject. */
const ON_INCIDENTS = new Map([
  ["ack", "acknowledge"],
  ["acknowledge", "acknowledge"],
  ["rerun", "rerun"],
  ["snooze", "snooze"],
  ["resolve", "resolve"],
  ["assign", "assign"],
  ["expected", "ask_expected"],
  ["investigate", "investigate"],
]);

/** Words that act on the thread's monitor when they name no other. */
const ON_MONITORS = new Set(["run", "pause", "resume", "edit", "history"]);

export const INCIDENT_WORDS = [...ON_INCIDENTS.keys()];

/** Slash commands do not work in threads, so a mention there does what the buttons do. */
export async function threadAction(
  app: App,
  actions: Record<string, Action>,
  { threadRef }: Interaction,
  word: string,
  rest: string,
): Promise<[Action, string] | undefined> {
  const message = threadRef === undefined ? undefined : await messageByRef(app.store.db, threadRef);
  if (!message) return undefined;
  const { subject } = message;
  const { kind, id } = splitSubject(subject);
  const found = (name: string | undefined, target: string): [Action, string] | undefined => {
    const action = name === undefined ? undefined : actions[name];
    return action && [action, target];
  };
  const namesNothing = /^(now|it|monitor|please)?[.!]?$/i.test(rest);
  if (word === "catchup" && namesNothing && kind !== "trouble" && kind !== "catchup") return found("catch_up", subject);
  if (word === "run" && namesNothing && kind === "trouble") return found("retry_trouble", id);
  if (ON_MONITORS.has(word) && namesNothing) {
    if (kind === "summary") return word === "run" ? found("rerun", subject) : undefined;
    const monitorId = kind === "monitor" ? id : (await incidentById(app.store.db, id))?.monitorId;
    return monitorId === undefined ? undefined : found(word, monitorId);
  }
  return kind === "incident" || kind === "summary"
    ? found(ON_INCIDENTS.get(word), `${subject} ${rest}`.trim())
    : undefined;
}
