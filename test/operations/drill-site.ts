// What a drill runs on: a PostgreSQL warehouse, a store, the Slack stand-in and a webhook receiver, all on loopback.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { dump } from "js-yaml";
import { startStandIn } from "../../demo/slack/stand-in.ts";
import { openStore, storeAddress } from "../../src/store/store.ts";
import { queryPostgres } from "../support/servers.ts";
import { spawnBot, startPostgres } from "./processes.ts";

const TOKEN = "a token for the drill";

/** With `smallDisk` the store is on a file system of its own, which only root can mount. */
export async function createSite(kind, smallDisk) {
  const folder = mkdtempSync(join(tmpdir(), "tablewatch-drill-"));
  const disk = join(folder, "disk");
  chmodSync(folder, 0o755);
  mkdirSync(disk);
  if (smallDisk) execFileSync("mount", ["-t", "tmpfs", "-o", "size=200m", "tmpfs", disk]);
  const warehouse = await startPostgres(join(folder, "warehouse"));
  const storeServer = kind === "postgres" ? await startPostgres(join(disk, "store")) : undefined;
  const storeUrl = storeServer?.url ?? `sqlite:${join(disk, "store.db")}`;
  const store = await openStore(storeAddress(storeUrl, folder));
  const sql = (text, name) => queryPostgres(warehouse.url, text.replace("NAME", `"${name}"`));

  const slack = await startStandIn({ mode: "socket" });
  const events: any[] = [];
  const receiver = createServer((request, response) => {
    json(request).then(
      (event: any) => response.end(void events.push({ ...event, id: request.headers["webhook-id"] })),
      () => response.destroy(),
    );
  }).listen(0, "127.0.0.1");
  await once(receiver, "listening");

  const names: string[] = [];
  const site = {
    disk,
    warehouse,
    storeServer,
    store,
    slack,
    events,
    names,
    bot: undefined as any,

    /** Adds a monitor that fails while its table has a second row. With a source of its own, it joins no summary. */
    async addMonitor(schedule = "0 0 1 1 *") {
      const name = `check_${names.length}`;
      names.push(name);
      site.schedules.set(name, schedule);
      await sql("CREATE TABLE NAME AS SELECT false AS extra", name);
      const config = {
        sources: Object.fromEntries(names.map((one) => [one, { url: warehouse.url }])),
        channels: {
          chat: { slack: slack.workspace.channels.alerts.id },
          hook: { webhook: `http://127.0.0.1:${(receiver.address() as any).port}/` },
        },
        defaults: { notify: ["chat", "hook"] },
        monitors: names.map((one) => {
          const own = { name: one, source: one, table: one, schedule: site.schedules.get(one) };
          return { type: "volume", threshold: { max: 1 }, ...own };
        }),
      };
      writeFileSync(join(folder, "tablewatch.yml"), dump(config));
      return name;
    },
    schedules: new Map<string, string>(),
    break: (name) => sql("INSERT INTO NAME VALUES (true)", name),
    mend: (name) => sql("DELETE FROM NAME WHERE extra", name),

    start() {
      return (site.bot = spawnBot(folder, {
        ...slack.env,
        TABLEWATCH_STORE_URL: storeUrl,
        TABLEWATCH_API_TOKEN: TOKEN,
      }));
    },
    /** The answer to POST /api/runs, if the bot gave a good one. */
    async ask(name, wait) {
      const request = { method: "POST", headers: { authorization: `Bearer ${TOKEN}` } };
      try {
        const body = JSON.stringify({ monitors: [name], wait });
        const response = await fetch(`${await site.bot.url}/api/runs`, { ...request, body });
        return response.ok ? ((await response.json()) as any) : undefined;
      } catch {
        return undefined;
      }
    },
    health: async () => (await fetch(`${await site.bot.url}/healthz`)).status,

    async close() {
      await site.bot?.end("SIGKILL");
      await store.close();
      await slack.stop();
      receiver.close().closeAllConnections();
      warehouse.crash();
      storeServer?.crash();
      if (smallDisk) execFileSync("umount", ["--lazy", disk]);
      rmSync(folder, { recursive: true, force: true });
    },
  };
  return site;
}
