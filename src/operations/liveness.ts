import { randomUUID } from "node:crypto";
import type { Uses } from "../services.ts";
import { readCounter, setCounter } from "../store/coordination.ts";
import { dropLease, leaseIn, takeLease } from "../store/leases.ts";
import { addDowntime, BOTS } from "../store/vitals.ts";
import { MINUTE } from "../time/duration.ts";

/** A restart or a deployment is no news. */
const DOWN_AFTER_MS = 5 * MINUTE;
const ALIVE = "alive";

/** Writes to the store that a bot is running. That proves the store takes writes, and shows later when none ran. */
export class Liveness {
  readonly #app: Uses<"now" | "store">;
  readonly #lease = leaseIn(BOTS, randomUUID());
  /** On the monotonic clock, so that a clock that is set forward is not taken for downtime. */
  #recordedAt = -Infinity;
  failing = false;

  constructor(app: Uses<"now" | "store">) {
    this.#app = app;
  }

  async record(): Promise<void> {
    const mayHaveBeenDown = this.failing || performance.now() - this.#recordedAt > DOWN_AFTER_MS;
    try {
      await this.#app.store.write(async (db) => {
        const now = this.#app.now();
        const aliveAt = (mayHaveBeenDown ? await readCounter(db, ALIVE) : undefined) ?? now;
        if (now - aliveAt > DOWN_AFTER_MS) await addDowntime(db, { at: aliveAt, until: now });
        await setCounter(db, ALIVE, now);
        await takeLease(db, this.#lease, now);
      });
      this.#recordedAt = performance.now();
      this.failing = false;
    } catch (error) {
      this.failing = true;
      throw error;
    }
  }

  async stop(): Promise<void> {
    // Left behind, it runs out by itself.
    await dropLease(this.#app.store.db, this.#lease).catch(() => undefined);
  }
}
