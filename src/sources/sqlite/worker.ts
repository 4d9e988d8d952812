// A child process, since a SQLite statement cannot be interrupted from JavaScript, but a process can be killed.
import { createHash, hash } from "node:crypto";
import { statSync } from "node:fs";
import { Worker } from "node:worker_threads";
import Database from "better-sqlite3";
import { EXACT_SUM } from "./exact-sum.ts";

export interface Job {
  sql: string;
  maxRows: number;
}

export type Reply = { names: string[]; rows: unknown[][] } | { code: string; message: string };

const IDLE_MS = 50;
const [file = "", lockWaitMs] = process.argv.slice(2);
let open: { database: Database.Database; inode: number } | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let watchdog: Worker | undefined;

function close(): void {
  open?.database.close();
  open = undefined;
}

/** Other engines take flags in front, as in (?i)paid, and know \p{L} unasked. */
function toRegExp(pattern: string): RegExp {
  const [front = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  return new RegExp(pattern.slice(front.length), /\\p\{/i.test(pattern) ? `${flags}u` : flags);
}

function connect(): Database.Database {
  // A loader may have moved a new file into place.
  const inode = statSync(file).ino;
  if (open?.inode === inode) return open.database;
  close();
  const database = new Database(file, { readonly: true, fileMustExist: true, timeout: Number(lockWaitMs) });
  open = { database, inode };
  database.pragma("query_only = ON");
  database.aggregate("tablewatch_sum", EXACT_SUM);
  database.function("tablewatch_md5", { deterministic: true, safeIntegers: true }, (text) =>
    BigInt(parseInt(hash("md5", String(text)).slice(0, 12), 16)),
  );
  // SQLite has no hash function of its own, and a profile samples rows by one.
  database.function("tablewatch_hash", { deterministic: true }, (text) =>
    createHash("sha1").update(String(text)).digest().readUIntBE(0, 6),
  );
  const patterns = new Map<unknown, RegExp>();
  // REGEXP calls this. The sqlite3 shell has one of its own, so a query that is pasted there runs too.
  database.function("regexp", { deterministic: true }, (pattern: string, text: string | null) => {
    if (!patterns.has(pattern)) patterns.set(pattern, toRegExp(pattern));
    return text === null ? null : Number(patterns.get(pattern)?.test(text));
  });
  return database;
}

/** A user's query may never end, and must not outlive a bot that was killed. */
function watchParent(): Worker {
  const code = `setInterval(() => process.ppid === ${process.ppid} || process.kill(process.pid, "SIGKILL"), 1000)`;
  const thread = new Worker(code, { eval: true });
  thread.unref();
  return thread;
}

function run({ sql, maxRows }: Job): Reply {
  try {
    if (/\b(WITH|REGEXP|tablewatch_query)\b/i.test(sql)) watchdog ??= watchParent();
    const statement = connect().prepare<[], unknown[]>(sql);
    if (!statement.readonly || !statement.reader) return { code: "SQLITE_READONLY", message: "it is not a SELECT" };
    const rows: unknown[][] = [];
    for (const row of statement.raw().iterate()) if (rows.push(row) > maxRows) break;
    return { names: statement.columns().map(({ name }) => name), rows };
  } catch (error) {
    close();
    const { code = "", message } = error as NodeJS.ErrnoException;
    return { code, message };
  }
}

process.on("message", (job: Job) => {
  clearTimeout(idleTimer);
  process.send?.(run(job));
  idleTimer = setTimeout(close, IDLE_MS);
});
process.on("disconnect", close);
process.send?.("ready");
