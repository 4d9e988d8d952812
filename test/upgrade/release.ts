// A release's own build as a process, among stand-ins, with a clock that moves only when it is told to.
import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { createPostgresDatabase } from "../support/servers.ts";
import { createSlackDriver } from "../support/slack-driver.ts";
import { createTeamsDriver } from "../support/teams-driver.ts";

const API_TOKEN = "recording";
/** Longer than the second between the bot's looks for due work. */
const QUIET_MS = 1300;

async function startReceiver() {
  const receiver = { url: "", status: 200, events: [] as any[], unanswered: new Set(), stop: () => {} };
  const server = createServer((request, response) => {
    void json(request).then((event) => {
      if (receiver.status < 300) receiver.events.push(event);
      else if (receiver.status >= 500) receiver.unanswered.add(request.headers["webhook-id"]);
      response.writeHead(receiver.status).end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  receiver.url = `http://127.0.0.1:${(server.address() as any).port}/`;
  receiver.stop = () => server.close().closeAllConnections();
  return receiver;
}

export async function createRelease(checkout, engine) {
  const folder = mkdtempSync(join(tmpdir(), "tablewatch-"));
  const database = engine === "postgres" ? await createPostgresDatabase() : undefined;
  const [slack, teams] = [await createSlackDriver(), await createTeamsDriver()];
  const [hook, pager] = [await startReceiver(), await startReceiver()];
  const warehouse = new Database(join(folder, "warehouse.db"));
  const clockFile = join(folder, "clock");
  const env = {
    ...{ PORT: "0", HOST: "127.0.0.1", TABLEWATCH_STORE_URL: database?.url, TABLEWATCH_API_TOKEN: API_TOKEN },
    ...{ RECORDED_CLOCK: clockFile, HOOK_URL: hook.url, PAGER_URL: pager.url, ...slack.env, ...teams.env },
  };
  let [bot, botUrl, now, posts] = [undefined as any, "", 0, 0];
  // A message's timestamp is its id, and the bot searches by it.
  slack.standIn.workspace.nextTs = () => `${Math.floor(now / 1000)}.${String(++posts).padStart(6, "0")}`;

  async function metric(name) {
    const text = await (await fetch(`${botUrl}/metrics`)).text();
    return Number(new RegExp(`^tablewatch_${name} (.+)`, "m").exec(text)?.[1]);
  }

  const release = {
    ...{ folder, slack, teams, hook, pager, warehouse },
    storeUrl: database?.url,
    statements: [] as string[],
    now: () => now,

    setTime(time) {
      assert(new Date(time).getTime() >= now, `the clock is past ${time}`);
      now = new Date(time).getTime();
      writeFileSync(`${clockFile}.next`, String(now));
      renameSync(`${clockFile}.next`, clockFile);
    },

    sql(statement) {
      warehouse.exec(statement);
      release.statements.push(statement);
    },

    write: (name, text) => writeFileSync(join(folder, name), text),

    async start() {
      const args = ["--import", new URL("clock.js", import.meta.url).href, join(checkout, "dist/main.js"), "start"];
      bot = spawn(process.execPath, args, { cwd: folder, env });
      const port = await new Promise((resolve, reject) => {
        bot.once("exit", () => reject(new Error("The release did not start.")));
        for (const input of [bot.stdout, bot.stderr])
          createInterface({ input }).on("line", (line) => {
            if (line.includes("tablewatch is running")) resolve(JSON.parse(line).port);
            else if (!/"level":(30|40|"info"|"warn")/.test(line)) console.error(line);
          });
      });
      botUrl = `http://127.0.0.1:${port}`;
      slack.attach(botUrl);
      await teams.attach(botUrl);
      await release.settle();
    },

    async stop(signal = "SIGTERM") {
      if (bot?.kill(signal)) await once(bot, "exit");
    },

    async request(body) {
      const headers = { authorization: `Bearer ${API_TOKEN}` };
      const response = await fetch(`${botUrl}/api/runs`, { method: "POST", headers, body: JSON.stringify(body) });
      assert(response.ok, await response.text());
    },

    /** Waits until the bot is quiet. With `drain`, the clock moves on while deliveries wait their turn. */
    async settle({ drain = true } = {}) {
      const deadline = performance.now() + 60_000;
      for (let [seen, since] = [-1, performance.now()]; performance.now() - since < QUIET_MS; await sleep(200)) {
        assert(performance.now() < deadline, "the release never came to rest");
        const waiting = drain && (await metric("outbox_pending")) > 0;
        if (waiting) release.setTime(now + 1000);
        const calls = slack.standIn.calls.length + hook.events.length + pager.events.length;
        if (waiting || calls !== seen || (await metric("schedule_lag_seconds"))) since = performance.now();
        seen = calls;
      }
    },

    async close() {
      await release.stop("SIGKILL");
      warehouse.close();
      for (const part of [slack, teams, hook, pager]) await part.stop();
      await database?.drop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  return release;
}
