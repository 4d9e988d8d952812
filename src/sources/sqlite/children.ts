import { fork, type ChildProcess } from "node:child_process";
import { createRequire } from "node:module";
import { SECOND } from "../../time/duration.ts";

/** Starting a process costs more than most statements do, so one waits this long for a busy child. */
const PATIENCE_MS = 100;
const IDLE_MS = 60 * SECOND;

/** The child's next message. */
export function nextMessage<Message>(child: ChildProcess): Promise<Message> {
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(Object.assign(new Error("its reading process ended"), { code: "CHILD_ENDED" }));
    child.once("exit", fail).once("error", fail);
    child.once("message", (message) => {
      child.off("exit", fail).off("error", fail);
      resolve(message as Message);
    });
  });
}

/** Reading processes: one while statements are quick, more while some are slow. */
export class Children {
  readonly #arguments: string[];
  readonly #zone: string;
  readonly #all = new Set<ChildProcess>();
  readonly #idle = new Map<ChildProcess, NodeJS.Timeout>();
  readonly #waiting = new Set<(child: ChildProcess) => void>();
  #starting: Promise<unknown> | undefined;

  constructor(file: string, lockWaitMs: number, zone: string) {
    this.#arguments = [file, String(lockWaitMs)];
    this.#zone = zone;
  }

  async take(): Promise<ChildProcess> {
    await this.#starting;
    for (const [child, timer] of this.#idle) {
      clearTimeout(timer);
      this.#idle.delete(child);
      child.ref();
      return child;
    }
    return (this.#all.size ? await this.#wait() : undefined) ?? this.#start();
  }

  give(child: ChildProcess): void {
    if (child.killed || !child.connected) return;
    const [next] = this.#waiting;
    if (next) return next(child);
    child.unref();
    this.#idle.set(child, setTimeout(() => this.#end(child), IDLE_MS).unref());
  }

  async close(): Promise<void> {
    await Promise.all(
      [...this.#all].map((child) => {
        child.ref();
        this.#end(child);
        return new Promise((resolve) => child.once("exit", resolve));
      }),
    );
  }

  #end(child: ChildProcess): void {
    this.#forget(child);
    child.kill("SIGKILL");
  }

  #forget(child: ChildProcess): void {
    clearTimeout(this.#idle.get(child));
    this.#idle.delete(child);
    this.#all.delete(child);
  }

  #wait(): Promise<ChildProcess | undefined> {
    return new Promise((resolve) => {
      const finish = (child?: ChildProcess): void => {
        clearTimeout(timer);
        this.#waiting.delete(finish);
        resolve(child);
      };
      let timer: NodeJS.Timeout | undefined;
      this.#waiting.add(finish);
      void Promise.resolve(this.#starting).then(() => (timer = setTimeout(finish, PATIENCE_MS).unref()));
    });
  }

  async #start(): Promise<ChildProcess> {
    const child = fork(createRequire(import.meta.url).resolve("#sqlite-worker"), this.#arguments, {
      execArgv: [],
      env: { ...process.env, TZ: this.#zone },
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    this.#all.add(child);
    child.on("exit", () => this.#forget(child)).on("error", () => this.#end(child));
    const ready = nextMessage(child);
    if (this.#all.size === 1) this.#starting = ready.catch(() => undefined);
    await ready;
    // The child's own handle keeps this process alive, and only while it works.
    child.channel?.unref();
    return child;
  }
}
