import type { SlackInbox, TeamsRecords } from "../channels/channel.ts";
import { putRows } from "./bulk.ts";
import { LEASE_MS } from "./leases.ts";
import type { Db } from "./store.ts";

/* What the chat adapters keep. */

export function teamsRecordsIn(db: Db): TeamsRecords {
  return {
    get: async (kind, key) => (await db.teamsRecord.findUnique({ where: { kind_key: { kind, key } } }))?.value,
    async set(kind, key, value) {
      if (value === undefined) await db.teamsRecord.deleteMany({ where: { kind, key } });
      else await putRows(db, "TeamsRecord", [{ kind, key, value }]);
    },
    list: async (kind) =>
      new Map((await db.teamsRecord.findMany({ where: { kind } })).map(({ key, value }) => [key, value])),
  };
}

/** A request is its process's for as long as that keeps renewing it, as a lease is. */
export function slackInboxIn(db: Db, now: () => number): SlackInbox {
  return {
    keep: async (id, request) => void (await putRows(db, "SlackRequest", [{ id, request, heldAt: now() }], "keep")),
    finish: async (id) => void (await db.slackRequest.deleteMany({ where: { id } })),
    async takeAbandoned(running) {
      const at = now();
      const rows = await db.slackRequest.findMany();
      const abandoned: typeof rows = [];
      for (const row of rows) {
        const isOwn = running.has(row.id);
        if (Math.abs(at - row.heldAt) < (isOwn ? LEASE_MS / 4 : LEASE_MS)) continue;
        const { count } = await db.slackRequest.updateMany({
          where: { id: row.id, heldAt: row.heldAt },
          data: { heldAt: at },
        });
        if (count && !isOwn) abandoned.push(row);
      }
      return abandoned.map(({ request }) => request);
    },
  };
}
