import type { Logger } from "pino";

/** Handlers that go on after the platform has had its answer. */
export class Work {
  readonly #running = new Set<Promise<unknown>>();
  readonly #platform: string;
  readonly #log: Logger;

  constructor(platform: "Slack" | "Teams", log: Logger) {
    this.#platform = platform;
    this.#log = log;
  }

  /** Gives a promise that never rejects: a failure is logged. */
  start<T>(task: Promise<T>): Promise<T | undefined> {
    const tracked = task
      .catch((error: unknown) => void this.#log.error({ err: error }, `A ${this.#platform} request failed`))
      .finally(() => this.#running.delete(tracked));
    this.#running.add(tracked);
    return tracked;
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}
