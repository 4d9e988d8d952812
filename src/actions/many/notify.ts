import type { Choice, Field, Values } from "../../blocks/form.ts";
import type { Settings } from "../../config/config.ts";
import { matching } from "../catalog.ts";
import { ALSO_NOTIFY } from "../monitor-form/values.ts";

/* Where many monitors report, asked as the monitor form asks it. */

export const NOTIFY_FIELDS: Field[] = [
  { kind: "channel", id: "notify", label: "Channel" },
  { kind: "search_many", id: ALSO_NOTIFY, label: "Also notify", hint: "Channels of the config file." },
];

export function notifyValuesOf({ notify = "", [ALSO_NOTIFY]: also = [] }: Values): Values {
  return { notify, [ALSO_NOTIFY]: also };
}

export function readNotify(values: Values): string[] {
  return [...new Set(Object.values(notifyValuesOf(values)).flat().map(String))].filter(Boolean);
}

export function searchChannels({ channels }: Settings, query: string): Choice[] {
  return matching(Object.keys(channels), query);
}
