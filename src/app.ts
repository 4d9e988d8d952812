import { EventEmitter } from "node:events";
import type { Logger } from "pino";
import type { Config } from "./config/config.ts";
import { LeaseKeeper } from "./store/lease-keeper.ts";
import { Sources } from "./runs/sources.ts";
import type { RunResult } from "./runs/result.ts";
import type { Spend } from "./sources/source.ts";
import { openStore, storeAddress, type Store } from "./store/store.ts";

export interface AppEvents {
  /** Work was stored: whoever polls for it need not wait for the next tick. */
  queued: [];
  due: [];
  committed: [results: readonly RunResult[]];
  spent: [source: string, spend: Spend];
}

/** The parts that every workflow uses. */
export interface App {
  /** Replaced when a running bot reloads its file. */
  config: Config;
  store: Store;
  sources: Sources;
  leases: LeaseKeeper;
  log: Logger;
  events: EventEmitter<AppEvents>;
  now: () => number;
  close(): Promise<void>;
}

export async function openApp(config: Config, log: Logger, now: () => number = Date.now): Promise<App> {
  const store = await openStore(storeAddress(config.env.TABLEWATCH_STORE_URL, config.folder));
  const app: App = {
    config,
    store,
    sources: new Sources(() => app),
    leases: new LeaseKeeper(store, log, now),
    log,
    events: new EventEmitter(),
    now,
    async close() {
      await app.sources.giveUpShares();
      // The store goes first, so that queries which are cut short are not recorded as errors.
      await store.close();
      await app.sources.close();
    },
  };
  return app;
}
