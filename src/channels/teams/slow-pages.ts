import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { within } from "../../tasks.ts";
import { MINUTE } from "../../time/duration.ts";
import type { TeamsRecords } from "../channel.ts";
import type { Work } from "../work.ts";
import { renderNotice, type Page } from "./render-dialog.ts";
import type { DialogData } from "./requests.ts";

/** `prepare` must not reject, and is not called again for a request that is already under way. */
type AnswerInTime = (person: string, data: DialogData, prepare: () => Promise<Page>) => Promise<Page>;

const VALUES_KEPT_MS = 10 * MINUTE;

/**
 * Teams gives up on a dialog after a few seconds, and a bot cannot change one unasked. So slow work gets a page with a
 * Continue button, and its result waits in the store, one a person, where any replica finds it. A page with values from
 * the warehouse waits only in memory: it comes of reading alone, so another replica makes it again.
 */
export function createSlowPages(records: TeamsRecords, work: Work, limitMs: number): AnswerInTime {
  const running = new Map<string, Promise<Page | undefined>>();
  const withValues = new LRUCache<string, Page>({ max: 200, ttl: VALUES_KEPT_MS, ttlAutopurge: true });

  function keep(person: string, id: string, pending: Promise<Page | undefined>): void {
    const stored = pending.then(async (page) => {
      if (page?.holdsValues) withValues.set(`${person} ${id}`, page);
      await records.set(
        "slow-page",
        person,
        JSON.stringify({ id, page: page?.holdsValues ? { holdsValues: true } : page }),
      );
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
    const key = `${person} ${id}`;
    let prepared = data.waitingFor ? undefined : prepare();
    const resume = async (): Promise<Page | undefined> => {
      const kept = await keptPage(person, id);
      return kept?.holdsValues ? (withValues.get(key) ?? (prepared = prepare())) : kept;
    };
    const ready = await within(limitMs, work.start(prepared ?? running.get(key) ?? resume()));
    if (ready && data.waitingFor) {
      withValues.delete(key);
      if (await keptPage(person, id)) await records.set("slow-page", person, undefined);
    }
    if (ready) return ready;
    if (prepared) keep(person, id, prepared);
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
