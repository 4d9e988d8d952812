import { messageOf } from "../errors.ts";
import type { ConformanceCase } from "./conformance/case.ts";
import { COMPARE_CASES } from "./conformance/compare.ts";
import { catalogCases, monitorCases } from "./conformance/monitors.ts";
import { PROFILE_CASES } from "./conformance/profile.ts";
import { ROWS_CASES } from "./conformance/rows.ts";
import { timeCases } from "./conformance/times.ts";
import { VALIDITY_CASES } from "./conformance/validity.ts";
import { VALUE_CASES } from "./conformance/values.ts";
import { ENGINES } from "./engines.ts";
import type { Source } from "./source.ts";

/** JSON in which numbers agree to ten digits, or exactly if they are whole. */
function show(value: unknown): string {
  return JSON.stringify(value ?? null, (_, part: unknown) =>
    typeof part === "number" && !Number.isInteger(part) ? Number(part.toPrecision(10)) : part,
  );
}

async function problemOf({ run, expected }: ConformanceCase, source: Source): Promise<string | undefined> {
  try {
    const got = show(await run(source));
    return got === show(expected) ? undefined : `Expected ${show(expected)}, but got ${got}`;
  } catch (error) {
    return messageOf(error);
  }
}

/** Asks a source questions whose answers are known. The rows are inline, so it writes nothing. */
export async function runConformance(source: Source): Promise<{ name: string; problem?: string }[]> {
  const zone = source.timezone ?? "UTC";
  // In UTC, either kind of timestamp stands in for the other.
  const lacks = zone === "UTC" ? undefined : ENGINES.find(({ label }) => label === source.engine)?.lacksLiteral;
  const cases = [
    ...VALUE_CASES,
    ...timeCases(zone, lacks),
    ...PROFILE_CASES,
    ...VALIDITY_CASES,
    ...COMPARE_CASES,
    ...ROWS_CASES,
    ...monitorCases(),
    ...(await catalogCases(source)),
  ];
  return Promise.all(
    cases.map(async (each) => {
      const problem = await problemOf(each, source);
      return { name: each.name, ...(problem && { problem }) };
    }),
  );
}
