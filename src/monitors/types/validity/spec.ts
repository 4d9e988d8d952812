import * as z from "zod";
import { aggregateKeys } from "../../keys.ts";
import { checkKeys, MAX_CHECKS } from "./checks.ts";

const { training, loading, ...keys } = aggregateKeys;

export const schema = z.strictObject({
  type: z.literal("validity"),
  ...keys,
  checks: z
    .array(checkKeys)
    .min(1, "Give at least one check.")
    .max(MAX_CHECKS, `At most ${MAX_CHECKS} checks fit in one monitor.`),
});

export type Spec = z.output<typeof schema>;
