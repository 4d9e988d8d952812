import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openStore, storeAddress } from "../../src/store/store.ts";
import { TABLE_KEYS } from "../../src/store/keys.ts";
import { createPostgresDatabase } from "../support/servers.ts";

/** The URL of a store that does not exist yet. */
export async function newStoreUrl(engine) {
  if (engine === "postgres") {
    const database = await createPostgresDatabase();
    onTestFinished(async () => void (await database.drop()));
    return database.url;
  }
  const folder = mkdtempSync(join(tmpdir(), "tablewatch-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return `sqlite:${join(folder, "store.db")}`;
}

export async function open(url) {
  const store = await openStore(storeAddress(url, "/"));
  onTestFinished(() => store.close());
  return store;
}

/** Every row, as Prisma reads it, but for what only running processes mean something by. */
export async function contentsOf({ db }) {
  const contents: Record<string, any[]> = {};
  for (const table of Object.keys(TABLE_KEYS).filter((table) => table !== "Lease")) {
    const rows = await db[table.replace(/^./, (first) => first.toLowerCase())].findMany();
    const nameOf = (row) => TABLE_KEYS[table].map((column) => row[column]).join();
    contents[table] = rows.filter(({ key }) => key !== "writes").sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  }
  return contents;
}
