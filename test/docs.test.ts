import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { CORE_SCHEMA, dump, load as parse, mergeTag } from "js-yaml";
import { load } from "./config/support.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith(".md") && existsSync(join(ROOT, page)),
);

const EXAMPLES = PAGES.flatMap((page) => {
  const text = readFileSync(join(ROOT, page), "utf8");
  return [...text.matchAll(/^( *)```yaml\n([^]*?)^\1```/gm)].map(({ index, 2: yaml }) => ({
    place: `${page}:${text.slice(0, index).split("\n").length}`,
    yaml,
  }));
});

const WAREHOUSE = "postgres://reader@db.example.com/shop";

/** Every key and value, at any depth. */
const entriesOf = (item): [string, any][] =>
  item && typeof item === "object" ? Object.entries(item).flatMap((entry) => [entry, ...entriesOf(entry[1])]) : [];

/** A value that suits the place where a variable stands. */
function valueFor(key, text, config) {
  if (!text.startsWith("${")) return "example";
  if (Object.values<any>(config.sources ?? {}).some(({ url }) => url === text))
    return /BIGQUERY/.test(text) ? "bigquery://project" : WAREHOUSE;
  if (config.smtp?.url === text) return "smtps://mail.example.com";
  return /^(webhook|url|heartbeat)$/.test(key) ? "https://example.com/" : "example";
}

/** Adds what a fragment refers to and does not define. A fragment that has its own sources or channels gets none. */
function completed(yaml) {
  const parsed: any = parse(yaml, { schema: CORE_SCHEMA.withTags(mergeTag) });
  const config = Array.isArray(parsed) ? { monitors: parsed } : parsed;
  const entries = entriesOf(config);
  const named = (keys) => entries.flatMap(([key, value]) => (keys.test(key) ? value : []));
  const sources = named(/^source$/);
  const channels = named(/^(notify|escalate_to)$/).filter((name) => !/^(#|slack:|teams:)/.test(name));
  const env = entries.flatMap(([key, value]) =>
    typeof value === "string"
      ? [...value.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, valueFor(key, value, config)])
      : [],
  );
  const included = [config.include ?? []]
    .flat()
    .map((pattern) => pattern.replace(/\*+/g, "a").replace(/\/$/, "/a.yml"));
  const whole = {
    sources: Object.fromEntries([sources[0] ?? "warehouse", ...sources].map((name) => [name, { url: WAREHOUSE }])),
    channels: Object.fromEntries(channels.map((name) => [name, { slack: "C0123456789" }])),
    ...config,
  };
  return [dump(whole), Object.fromEntries(included.map((name) => [name, ""])), Object.fromEntries(env)] as const;
}

test("the docs have examples", () => {
  expect(EXAMPLES.length).toBeGreaterThan(5);
});

test.each(EXAMPLES)("the example at $place loads", async ({ yaml }) => {
  await expect(load(...completed(yaml))).resolves.toHaveProperty("sources");
});
