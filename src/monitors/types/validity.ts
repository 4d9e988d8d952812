import { bucketFields, filterFields, formHasRowTime, rowTimeFields } from "../fields.ts";
import { hasRowTime, rowTimeConflicts } from "../keys.ts";
import type { MonitorType } from "../monitor-type.ts";
import { plural } from "../words.ts";
import type { State } from "./validity/by-bucket.ts";
import { CHECK_KEYS, labelOf } from "./validity/checks.ts";
import { validityProblems } from "./validity/problems.ts";
import { checkValidity } from "./validity/run.ts";
import { schema, type Spec } from "./validity/spec.ts";
import { ruleWords } from "./validity/wording.ts";

const CHECKS_DESCRIBED = 8;

function describe({ checks }: Spec): string {
  const more = checks.length - CHECKS_DESCRIBED;
  const rules = checks.slice(0, CHECKS_DESCRIBED).map(ruleWords);
  return `${plural(checks.length, "check")}: ${[...rules, ...(more > 0 ? [`and ${more} more`] : [])].join("; ")}`;
}

export const validity: MonitorType<Spec, State> = {
  label: "Validity",
  fault: "values",
  schema,
  innerKeys: { checks: CHECK_KEYS },
  conflicts: rowTimeConflicts,
  problems: validityProblems,
  fields: (context) => [
    ...rowTimeFields(context),
    ...(formHasRowTime(context) ? bucketFields(context) : []),
    ...filterFields(context),
  ],
  watches: ({ checks }, column) => checks.some((check) => labelOf(check) === column),
  hasBuckets: hasRowTime,
  learns: () => false,
  ownQueries: ({ checks }) => checks.flatMap(({ query }) => query ?? []),
  check: checkValidity,
  unit: () => "count",
  describe,
  detailNamesColumn: true,
  measureName: () => "failing rows",
};
