import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import Database from "better-sqlite3";
import { messageOf, UserError } from "../errors.ts";
import { PrismaClient } from "./generated/sqlite/client.ts";
import { pendingMigrations } from "./migrations.ts";

type Adapter = Awaited<ReturnType<PrismaBetterSqlite3["connect"]>>;

const LOCK_WAIT_MS = 30_000;

function migrate(file: string): void {
  const database = new Database(file, { timeout: LOCK_WAIT_MS });
  try {
    const version = (): number => database.pragma("user_version", { simple: true }) as number;
    if (pendingMigrations("sqlite", version()).length) {
      // A migration rebuilds tables, and with foreign keys on that deletes their children. It must precede BEGIN.
      database.pragma("foreign_keys = OFF");
      const applyAll = database.transaction(() => {
        if (version() === 0 && database.prepare("SELECT 1 FROM sqlite_schema").get()) {
          throw new UserError(`${file} is a database, but not a tablewatch store. Nothing was changed.`);
        }
        for (const sql of pendingMigrations("sqlite", version())) {
          database.exec(sql);
          database.pragma(`user_version = ${version() + 1}`);
        }
      });
      applyAll.immediate();
    }
    switchToWal(database);
  } finally {
    database.close();
  }
}

/** The switch does not wait for locks, and processes that start together on a new store each hold one for a moment. */
function switchToWal(database: Database.Database): void {
  for (let attempt = 1; ; attempt++) {
    try {
      database.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (attempt === 100 || (error as { code?: string }).code !== "SQLITE_BUSY") throw error;
      database.exec("BEGIN IMMEDIATE; COMMIT");
    }
  }
}

/**
 * The adapter runs everything on one connection, so a query sent during another caller's transaction would join it:
 * it would read uncommitted rows, and its write would vanish in a rollback. Here each takes its turn instead.
 */
function oneAtATime(adapter: Adapter): Adapter {
  let tail = Promise.resolve();
  const turn = (): Promise<() => void> => {
    const previous = tail;
    let release = (): void => undefined;
    tail = new Promise((resolve) => (release = resolve));
    return previous.then(() => release);
  };
  const inTurn = async <Result>(work: () => Promise<Result>): Promise<Result> => {
    const release = await turn();
    try {
      return await work();
    } finally {
      release();
    }
  };
  const queryRaw = adapter.queryRaw.bind(adapter);
  const executeRaw = adapter.executeRaw.bind(adapter);
  const startTransaction = adapter.startTransaction.bind(adapter);
  const connection = (adapter as unknown as { client: Database.Database }).client;
  adapter.queryRaw = (query) => inTurn(() => queryRaw(query));
  adapter.executeRaw = (query) => inTurn(() => executeRaw(query));
  adapter.startTransaction = async (isolation) => {
    const release = await turn();
    const transaction = await startTransaction(isolation).catch((error: unknown) => {
      release();
      throw error;
    });
    for (const ending of ["commit", "rollback"] as const) {
      const end = transaction[ending].bind(transaction);
      transaction[ending] = async () => {
        try {
          // A COMMIT that failed, on a full disk say, leaves the transaction open, and the adapter sends no ROLLBACK.
          if (connection.inTransaction) connection.exec("ROLLBACK");
        } finally {
          await end();
          release();
        }
      };
    }
    return transaction;
  };
  return adapter;
}

class StoreAdapter extends PrismaBetterSqlite3 {
  override async connect(): Promise<Adapter> {
    const adapter = await super.connect();
    // In WAL mode the default is NORMAL, which can lose the last commits in a power cut.
    await adapter.executeScript("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864");
    return oneAtATime(adapter);
  }
}

export function connectSqlite(file: string): PrismaClient {
  try {
    migrate(file);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot open the store at ${file}: ${messageOf(error)}.`, { cause: error });
  }
  return new PrismaClient({ adapter: new StoreAdapter({ url: file, timeout: LOCK_WAIT_MS }) });
}
