import type { Uses } from "../services.ts";
import { planReconcile } from "../definitions/reconcile.ts";
import { messageOf } from "../errors.ts";
import { CHAT_OWNER, isActive, ownerOf } from "../monitors/monitor.ts";
import type { Spec } from "../monitors/spec.ts";
import { plural } from "../monitors/words.ts";
import { destinationsOf, fileOwner } from "../config/config.ts";
import { liveMonitors } from "../store/monitors.ts";
import { stuckDeliveries } from "../store/outbox.ts";
import type { Finding } from "./finding.ts";
import { someOf } from "../cards/names.ts";

/* What the store holds: monitors, and deliveries. */

/** The active monitors of chat and of this config, as they will be once it is applied. Nothing is changed. */
export async function checkMonitors(
  app: Uses<"config" | "now" | "sources" | "store">,
): Promise<{ specs: Spec[]; findings: Finding[] }> {
  const { monitors, problems } = await planReconcile(app, { archive: true }).catch(async (error: unknown) => ({
    monitors: await liveMonitors(app.store.db),
    problems: [messageOf(error)],
  }));
  const homes = [CHAT_OWNER, fileOwner(app.config)];
  const specs = monitors.filter((each) => isActive(each) && homes.includes(ownerOf(each).home)).map(({ spec }) => spec);
  const namesOf = (test: (spec: Spec) => boolean): string[] => specs.filter(test).map(({ name }) => name);
  const unheard = namesOf((spec) => !destinationsOf(app.config, spec).length);
  const orphans = namesOf(({ source }) => !Object.hasOwn(app.config.sources, source));

  const findings: Finding[] = [];
  const add = (status: Finding["status"], detail: string): unknown =>
    findings.push({ check: "monitors", status, detail });
  for (const problem of problems) add("error", problem);
  if (orphans.length)
    add("error", `The config file lacks the source of ${someOf(orphans)}. Add it back, or delete the monitors.`);
  if (unheard.length)
    add("warning", `No channel hears of ${someOf(unheard)}. Set notify on each monitor, or under defaults.`);
  if (findings.length) return { specs, findings };
  if (specs.length) add("ok", `${plural(specs.length, "active monitor")}, each with a channel.`);
  else add("warning", 'Nothing is watched yet. Type /monitor create in chat, or run "tablewatch suggest".');
  return { specs, findings };
}

export async function checkDeliveries({ store: { db } }: Uses<"store">): Promise<Finding[]> {
  const check = "deliveries";
  const stuck = await stuckDeliveries(db);
  if (!stuck.length) return [{ check, status: "ok", detail: "None is failing, and none was given up on." }];
  return stuck.map(({ state, count, destination, error }) => {
    const what = `${plural(count, "message")} to ${destination}. ${error}`;
    return state === "failed"
      ? { check, status: "error", detail: `Gave up on ${what} Then run "tablewatch store resend".` }
      : { check, status: "warning", detail: `Still trying to send ${what}` };
  });
}
