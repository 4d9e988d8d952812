import { randomUUID } from "node:crypto";
import type { Uses } from "../services.ts";
import { dropLease, leaseIn, leasesIn, takeLease } from "../store/leases.ts";
import type { Db } from "../store/store.ts";

interface Share {
  /** The statements that the process may have under way. */
  has: number;
  /** Since when it has had none, though it wants some. */
  waitingSince?: number;
}

const AGREE_EVERY_MS = { alone: 250, inCompany: 100 };
/** Long enough to span the pause between a run's statements, short enough that nobody waits on an idle process. */
const IDLE_MS = 50;

/**
 * Divides a source's concurrency among the processes that use it at the same time. Each writes its share to the store
 * and revises it while it is busy, so a statement costs no write of its own.
 */
export class SourceShare {
  readonly #app: Uses<"log" | "now" | "store">;
  readonly #group: string;
  readonly #limit: number;
  readonly #holder = randomUUID();
  readonly #waiting: (() => void)[] = [];
  #running = 0;
  #allowed = 0;
  #waitingSince: number | undefined;
  #agreeing: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(app: Uses<"log" | "now" | "store">, source: string, limit: number) {
    this.#app = app;
    this.#group = `share ${source}`;
    this.#limit = limit;
  }

  async run<Result>(statement: () => Promise<Result>): Promise<Result> {
    await new Promise<void>((resolve) => {
      this.#waiting.push(resolve);
      this.#admit();
      if (!this.#timer) this.#agree();
    });
    try {
      return await statement();
    } finally {
      this.#running--;
      this.#admit();
      if (!this.#isBusy && !this.#agreeing) this.#agreeIn(IDLE_MS);
    }
  }

  #admit(): void {
    while (this.#waiting.length && (this.#closed || this.#running < this.#allowed)) {
      this.#running++;
      this.#waiting.shift()?.();
    }
  }

  get #isBusy(): boolean {
    return this.#running + this.#waiting.length > 0;
  }

  #agreeIn(waitMs: number): void {
    clearTimeout(this.#timer);
    if (!this.#closed) this.#timer = setTimeout(() => this.#agree(), waitMs);
  }

  #agree(): void {
    if (this.#closed) return;
    this.#agreeing ??= this.#app.store
      .write((db) => this.#revise(db))
      .catch((err: unknown) => {
        // A store that is away is no fault of the source's, and must not be reported as one.
        this.#app.log.warn({ err }, "could not agree on a share of a source");
        return { allowed: Number(this.#isBusy), alone: true };
      })
      .then(({ allowed, alone }) => {
        this.#allowed = allowed;
        this.#agreeing = this.#timer = undefined;
        this.#admit();
        if (this.#isBusy) this.#agreeIn(AGREE_EVERY_MS[alone && allowed ? "alone" : "inCompany"]);
        else if (allowed) this.#agreeIn(IDLE_MS);
      });
  }

  async #revise(db: Db): Promise<{ allowed: number; alone: boolean }> {
    const now = this.#app.now();
    const others = (await leasesIn<Share>(db, this.#group, now))
      .filter(({ holder }) => holder !== this.#holder)
      .map(({ covers }) => covers);
    const free = others.reduce((left, { has }) => left - has, this.#limit);
    const ahead = others.filter(({ waitingSince }) => (waitingSince ?? Infinity) < (this.#waitingSince ?? Infinity));
    const fair = Math.ceil(this.#limit / (others.length + 1));
    const allowed = this.#isBusy ? Math.max(0, Math.min(fair, free - ahead.length)) : 0;
    // Less holds at once; more only when it has been committed.
    this.#allowed = Math.min(this.#allowed, allowed);
    const has = Math.max(allowed, this.#running);
    this.#waitingSince = has || !this.#isBusy ? undefined : (this.#waitingSince ?? now);
    const lease = leaseIn(this.#group, this.#holder, { has, waitingSince: this.#waitingSince });
    await (this.#isBusy ? takeLease(db, lease, now) : dropLease(db, lease));
    return { allowed, alone: !others.length };
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#agreeing;
    // Left behind, the share runs out by itself.
    if (this.#allowed || this.#isBusy)
      await dropLease(this.#app.store.db, leaseIn(this.#group, this.#holder)).catch(() => undefined);
    this.#admit();
  }
}
