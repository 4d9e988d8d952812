import { randomUUID } from "node:crypto";
import { within } from "../../tasks.ts";
import type { TeamsRecords } from "../channel.ts";
import type { Work } from "../work.ts";
import { renderNotice, type Page } from "./render-dialog.ts";
import type { DialogData } from "./requests.ts";

/** `prepare` must not reject, and is not called again for a request that is already under way. */
type AnswerInTime = (person: string, data: DialogData, prepare: () => Promise<Page>) => Promise<Page>;

/**
 * Teams gives up on a dialog after a few seconds, and a bot cannot change one unasked. So slow work gets a page with a
 * Continue button, and its result waits in the store, one a person, where any replica finds it.
 */
export function createSlowPages(records: TeamsRecords, work: Work, limitMs: number): AnswerInTime {
  const running = new Map<string, Promise<Page | undefined>>();

  function keep(person: string, id: string, pending: Promise<Page | undefined>): void {
    const stored = pending.then(async (page) => {
      await records.set("slow-page", person, JSON.stringify({ id, page }));
      return page;
    });
    running.set(`${person} ${id}`, stored);
    void work.start(stored.finally(() => running.delete(`${person} ${id}`)));
  }

  async function keptPage(person: string, id: string): Promise<Page | undefined> {
    const kept = JSON.parse((await records.get("slow-page", person)) ?? "{}") as { id?: string; page?: Page };
    return kept.id === id ? kept.page : undefined;
  }

  return async (person, data, prepare) => {
    const id = data.waitingFor ?? randomUUID();
    const page = data.waitingFor ? (running.get(`${person} ${id}`) ?? keptPage(person, id)) : prepare();
    const ready = await within(limitMs, work.start(page));
    // A page may hold values from the warehouse, so it is kept no longer than it has to be.
    if (ready && data.waitingFor && (await keptPage(person, id))) await records.set("slow-page", person, undefined);
    if (ready) return ready;
    if (!data.waitingFor) keep(person, id, page);
    const { draft } = data.request;
    return renderNotice(
      "Still working",
      "This is taking a while. Press Continue to see the result. If it never comes, " +
        (draft ? "go back to the form: what you entered is kept." : "close this and start again."),
      {
        Continue: { ...data, waitingFor: id },
        "Back to the form": draft && { ...data, waitingFor: undefined, request: { kind: "refresh", draft } },
      },
    );
  };
}
