import { randomUUID } from "node:crypto";
import type { TeamsRecords } from "../channel.ts";
import { renderInterlude, type Page } from "./render-dialog.ts";
import type { DialogData } from "./requests.ts";
import { within, type Work } from "../work.ts";

/**
 * Teams gives up on a dialog after a few seconds, and a bot cannot change one unasked. So slow work gets a page with a
 * Continue button, and its result waits in the store, one a person, where any replica finds it.
 */
export class SlowPages {
  readonly #running = new Map<string, Promise<Page | undefined>>();
  readonly #records: TeamsRecords;
  readonly #work: Work;
  readonly #limitMs: number;

  constructor(records: TeamsRecords, work: Work, limitMs: number) {
    this.#records = records;
    this.#work = work;
    this.#limitMs = limitMs;
  }

  /** `prepare` must not reject, and is not called again for a request that is already under way. */
  async answer(person: string, data: DialogData, prepare: () => Promise<Page>): Promise<Page> {
    const id = data.waitingFor ?? randomUUID();
    const page = data.waitingFor ? (this.#running.get(`${person} ${id}`) ?? this.#kept(person, id)) : prepare();
    const ready = await within(this.#limitMs, this.#work.start(page));
    // A page may hold values from the warehouse, so it is kept no longer than it has to be.
    if (ready && data.waitingFor && (await this.#kept(person, id)))
      await this.#records.set("slow-page", person, undefined);
    if (ready) return ready;
    if (!data.waitingFor) this.#keep(person, id, page);
    const { draft } = data.request;
    return renderInterlude(
      "Still working",
      "This is taking a while. Press Continue to see the result. If it never comes, " +
        (draft ? "go back to the form: what you entered is kept." : "close this and start again."),
      {
        Continue: { ...data, waitingFor: id },
        "Back to the form": draft && { ...data, waitingFor: undefined, request: { kind: "refresh", draft } },
      },
    );
  }

  #keep(person: string, id: string, pending: Promise<Page | undefined>): void {
    const stored = pending.then(async (page) => {
      await this.#records.set("slow-page", person, JSON.stringify({ id, page }));
      return page;
    });
    this.#running.set(`${person} ${id}`, stored);
    void this.#work.start(stored.finally(() => this.#running.delete(`${person} ${id}`)));
  }

  async #kept(person: string, id: string): Promise<Page | undefined> {
    const kept = JSON.parse((await this.#records.get("slow-page", person)) ?? "{}") as { id?: string; page?: Page };
    return kept.id === id ? kept.page : undefined;
  }
}
