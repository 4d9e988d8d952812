// The project's own files: links in the docs, what the package holds, and the import rules.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../files/scratch.ts";

const pagesIn = (folder, options = {}) =>
  (readdirSync(folder, options) as string[]).filter((name) => name.endsWith(".md")).map((name) => join(folder, name));
const PAGES = [...pagesIn("."), ...["docs", "bench", "demo"].flatMap((each) => pagesIn(each, { recursive: true }))];

const proseOf = (page) => readFileSync(page, "utf8").replace(/^ *```[^]*?^ *```/gm, "");
const linksOf = (page) =>
  [
    ...proseOf(page)
      .replace(/`[^`\n]*`/g, "")
      .matchAll(/\]\(([^)\s]+)/g),
  ]
    .map(([, link = ""]) => link)
    .filter((link) => !/^[a-z]+:/.test(link));

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading = ""]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("every relative link in %s resolves", (page) => {
  const broken = linksOf(page).filter((link) => {
    const [path, anchor] = decodeURI(link).split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && target.endsWith(".md") && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the README lists every page of the docs", () => {
  expect(pagesIn("docs").filter((page) => !linksOf("README.md").includes(page))).toEqual([]);
});

test("every file that the program reads from its package is shipped", () => {
  const { files } = JSON.parse(readFileSync("package.json", "utf8"));
  const read = ["src", "demo"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, String(name))))
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => [...readFileSync(file, "utf8").matchAll(/packageFile\(("[^"]*"(?:, "[^"]*")*)/g)])
    .map(([, parts]) => JSON.parse(`[${parts}]`).join("/"));
  expect(read).toContain("manifest.yml");
  expect(read.filter((path) => !files.some((shipped) => `${path}/`.startsWith(`${shipped}/`)))).toEqual([]);
  expect(files.filter((shipped) => !existsSync(shipped))).toEqual([]);
});

test("the import rules refuse what they should, and nothing else", () => {
  const folder = folderWith({
    "src/store/db.ts": 'import "better-sqlite3"; import "../time/pure.ts"; export type Db = object;',
    "src/time/pure.ts": 'import "luxon";',
    "src/time/reads-files.ts": 'import "node:fs";',
    "src/cards/knows-the-store.ts": 'import type { Db } from "../store/db.ts"; export type Uses = Db;',
    "src/runs/knows-slack.ts": 'await import("@slack/web-api");',
    "src/runs/knows-the-scheduler.ts": 'import "../scheduler/tick.ts";',
    "src/scheduler/tick.ts": "export {};",
    "src/store/hen.ts": 'import type { Egg } from "./egg.ts"; export type Hen = Egg[];',
    "src/store/egg.ts": 'import type { Hen } from "./hen.ts"; export type Egg = { from: Hen };',
    "src/unplaced/new.ts": 'import "../time/pure.ts";',
    "src/runs/misspelt.ts": 'import "./nothing.ts";',
  });
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  const args = ["src", "--config", resolve(".dependency-cruiser.js"), "--output-type", "json"];
  const output = execFileSync(resolve("node_modules/.bin/depcruise"), args, { cwd: folder, encoding: "utf8" });
  const { violations } = JSON.parse(output).summary;
  expect([...new Set(violations.map(({ from, rule }) => `${rule.severity} ${from}`))].sort()).toEqual([
    "error src/cards/knows-the-store.ts",
    "error src/runs/knows-slack.ts",
    "error src/runs/knows-the-scheduler.ts",
    "error src/runs/misspelt.ts",
    "error src/store/egg.ts",
    "error src/time/reads-files.ts",
    "error src/unplaced/new.ts",
  ]);
});
