import { readdirSync, readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { packageFile } from "../../src/package-root.ts";
import { contentsOf, newStoreUrl, open } from "../store/support.ts";
import { queryPostgres } from "../support/servers.ts";
import { ENGINES } from "../support/world.ts";
import { fixtureFile } from "./fixture.ts";

test("the migrations reach the model, for both stores", () => {
  const read = (file) => readFileSync(packageFile("prisma", file), "utf8");
  expect(read("migrations/schema.prisma")).toBe(read("schema.prisma"));
  const [sqlite, postgresql] = ["sqlite", "postgresql"].map((name) =>
    readdirSync(packageFile("prisma", "migrations", name)),
  );
  expect(postgresql).toEqual(sqlite);
});

/** What users stored in 0.1.0: each table, the columns that now live elsewhere, and its name today. */
const KEPT = [
  ...["Monitor", "MonitorVersion", "Series", "SeriesChunk", "Run", "Anomaly", "Rule", "Activity"].map((name) => ({
    name,
  })),
  { name: "MonitorState", moved: ["troubleId"] },
  { name: "Incident", moved: ["summaryId", "upstreamId", "resolution"] },
  { name: "Message", moved: ["subject", "ref"] },
  { name: "Lesson", today: "TrainingOverride" },
  { name: "Delivery", where: `"destination" <> 'timer'` },
] as any[];

/** SQLite has no booleans, and each driver has its own kind of bytes. */
const plain = (value) =>
  value instanceof Uint8Array ? Buffer.from(value).toString("hex") : typeof value === "boolean" ? Number(value) : value;

describe.each(ENGINES)("on %s", (engine) => {
  test("every row that 0.1.0 stored is there after the migration", async () => {
    const url = await newStoreUrl(engine);
    const sqlite = engine === "sqlite" ? new Database(url.slice("sqlite:".length)) : undefined;
    const dump = readFileSync(fixtureFile("0.1.0", `${engine}.sql`), "utf8");
    await (sqlite ? sqlite.exec(dump) : queryPostgres(url, dump));
    const before: any[][] = [];
    for (const { name, where = "true" } of KEPT) {
      const query = `SELECT * FROM ${sqlite ? "" : "tablewatch."}"${name}" WHERE ${where}`;
      before.push(sqlite ? sqlite.prepare(query).all() : await queryPostgres(url, query));
    }
    sqlite?.close();

    const after = await contentsOf(await open(url));
    for (const [index, { name, today = name, moved = [] }] of KEPT.entries()) {
      const columns = Object.keys(before[index]?.[0] ?? {}).filter((column) => !moved.includes(column));
      const asText = (rows) => rows.map((row) => JSON.stringify(columns.map((column) => plain(row[column])))).sort();
      expect(before[index]?.length, name).toBeGreaterThan(0);
      expect(asText(after[today]), name).toEqual(expect.arrayContaining(asText(before[index])));
    }
  });
});
