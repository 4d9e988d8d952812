import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { loadConfig } from "../config/load.ts";
import { messageOf, UserError } from "../errors.ts";
import { plural } from "../monitors/words.ts";
import { copyStore, isEmpty } from "../store/copy.ts";
import { requeueFailed } from "../store/outbox.ts";
import { openStore, storeAddress, type Store, type StoreAddress } from "../store/store.ts";
import { runningBots } from "../store/vitals.ts";
import type { Options } from "./context.ts";
import { print } from "./output.ts";

async function withStore<Result>(address: StoreAddress, work: (store: Store) => Promise<Result>): Promise<Result> {
  const store = await openStore(address);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** A mistyped address would otherwise make a new store, and an empty backup that looks like a good one. */
async function withOwnStore(options: Options, work: (store: Store) => Promise<string>): Promise<number> {
  const { env, folder } = await loadConfig(options.config, process.env);
  const address = storeAddress(env.TABLEWATCH_STORE_URL, folder);
  const hint = "Check --config and TABLEWATCH_STORE_URL.";
  if (address.kind === "sqlite" && !existsSync(address.file))
    throw new UserError(`There is no store at ${address.file}. ${hint}`);
  print(
    await withStore(address, async (store) => {
      if (await isEmpty(store.db)) throw new UserError(`The store is empty. ${hint}`);
      return work(store);
    }),
  );
  return 0;
}

async function copyTo(from: Store, address: StoreAddress): Promise<string> {
  const counts = await withStore(address, (to) => copyStore(from, to));
  const rows = Object.values(counts).reduce((sum, count) => sum + count, 0);
  return `${plural(counts.Monitor ?? 0, "monitor")} and ${plural(counts.Incident ?? 0, "incident")} (${plural(rows, "row")} in all)`;
}

export function backup(name: string, options: Options): Promise<number> {
  const file = resolve(name);
  if (existsSync(file)) throw new UserError(`${file} exists already. Give the backup a new name.`);
  return withOwnStore(options, async (store) => {
    // Under its own name only once it is whole.
    const partial = `${file}.${randomUUID()}.partial`;
    try {
      await mkdir(dirname(file), { recursive: true });
      await writeFile(partial, "", { mode: 0o600 });
      const copied = await copyTo(store, { kind: "sqlite", file: partial });
      // Closing moves the log into the file, and says nothing when the disk is too full for that.
      if (existsSync(`${partial}-wal`)) throw new Error("it could not be written to its end");
      await rename(partial, file);
      return `Backed up ${copied} to ${file}.`;
    } catch (cause) {
      await Promise.allSettled(["", "-wal", "-shm"].map((ending) => rm(partial + ending)));
      throw new UserError(`No backup was made at ${file}: ${messageOf(cause).trim()}`, { cause });
    }
  });
}

export function copy(url: string, options: Options): Promise<number> {
  const target = storeAddress(url.trim() || "none", process.cwd(), "The store to copy into");
  return withOwnStore(options, async (store) => {
    if (await runningBots(store.db, Date.now())) {
      throw new UserError(
        'A bot is running on this store, and what it did next would be missing from the copy. Stop it first, or use "store backup".',
      );
    }
    return `Copied ${await copyTo(store, target)}. Point TABLEWATCH_STORE_URL at the new store, and start tablewatch.`;
  });
}

export function resend(options: Options): Promise<number> {
  return withOwnStore(options, async (store) => {
    const count = await store.write((db) => requeueFailed(db, Date.now()));
    return count
      ? `Queued ${plural(count, "delivery", "deliveries")} again, for the running bot or the next "tablewatch run" to send.`
      : "Nothing has been given up on.";
  });
}
