import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { load } from "js-yaml";
import { configJsonSchema } from "../../scripts/json-schema.ts";
import { CONTRACT } from "./support.ts";

const shipped = JSON.parse(readFileSync(new URL("../../tablewatch.schema.json", import.meta.url), "utf8"));
const validate = new Ajv({ strict: false }).compile(shipped);

test("the shipped schema is current; npx tsx scripts/schema.ts writes it", () => {
  expect(shipped).toEqual(configJsonSchema());
});

test.each([
  CONTRACT,
  "monitors: [{ name: 7, type: volume, table: t, notify: alerts, threshold: { change: 20% }, use_defaults: false }]",
  "x-shared: { a: 1 }\ndefaults: { severity: '${LEVEL}' }\nrouting: { high: { mention: U0123456789 } }",
  "rules: [{ name: r, match: { type: dbt_source }, monitors: [{ type: freshness }], overrides: { t: { enabled: false } } }]",
])("it accepts what the loader does (%#)", (text) => {
  validate(load(text));
  expect(validate.errors).toBeNull();
});

test.each([
  ["sources:", "source:"],
  ["timezone: UTC", "zone: UTC"],
  ["offset: 1d", "ofset: 1d"],
  ["{ min: 100 }", "{ least: 100 }"],
  ["type: metric", "type: metrics"],
  ["aggregate: avg, ", ""],
  ["[{ type: table_stats,", "[{ type: table_stats, bucket: 1h,"],
])("it rejects the example with %s changed to %s", (from, to) => {
  expect(validate(load(CONTRACT.replace(from, to)))).toBe(false);
});
