// Today's bot, started on what a recorded release left behind.
import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished } from "vitest";
import { queryPostgres } from "../support/servers.ts";
import { createSlackDriver } from "../support/slack-driver.ts";
import { botMessages, Message } from "../support/slack-surfaces.ts";
import { createTeamsDriver } from "../support/teams-driver.ts";
import { createReceiver, createWorld, ms } from "../support/world.ts";
import { fixtureFile, PROJECT_FILES, TEAMS_SERVICE_URL } from "./fixture.ts";

async function loadStore({ env, folder }, sql) {
  if (env.TABLEWATCH_STORE_URL) return void (await queryPostgres(env.TABLEWATCH_STORE_URL, sql));
  mkdirSync(join(folder, ".tablewatch"));
  new Database(join(folder, ".tablewatch/store.db")).exec(sql).close();
}

/** Starts a minute after the release stopped. */
export async function upgradeFrom(version, engine) {
  const read = (name) => readFileSync(fixtureFile(version, name), "utf8");
  const recorded = JSON.parse(read(`${engine}.json`));
  // Teams is never attached, so all that the bot knows of it is what the release was told.
  const [chat, teams, pager] = [await createSlackDriver(), await createTeamsDriver(), await createReceiver()];
  onTestFinished(() => teams.stop());
  const at = new Date(Date.parse(recorded.stoppedAt) + ms("1m")).toISOString();
  const world = await createWorld({ at, store: engine, chat, env: { ...teams.env, PAGER_URL: pager.url } });
  const { hook } = world;
  const { workspace } = chat.standIn;
  Object.assign(world.env, { HOOK_URL: hook.url });

  for (const name of PROJECT_FILES) copyFileSync(fixtureFile(version, name), join(world.folder, name));
  await world.warehouse.sql(`BEGIN; ${read("warehouse.sql")} COMMIT`);
  await loadStore(world, read(`${engine}.sql`).replaceAll(TEAMS_SERVICE_URL, teams.standIn.serviceUrl));
  workspace.messages.push(...structuredClone(recorded.messages));
  const known = new Set(workspace.messages);
  const heard = { hook: 0, pager: 0 };
  await world.start();
  onTestFinished(() => expect([...chat.violations(), ...world.logs.filter(({ level }) => level >= 50)]).toEqual([]));

  /** The message that the release posted with these words, as it is now. Its `original` has the old buttons. */
  function old(words, channel = chat.channel) {
    const original = recorded.messages.find((one) => `slack:${one.channel}` === channel && words.test(one.text));
    expect(original, `the release posted ${words}`).toBeDefined();
    const [live] = botMessages(workspace, ({ ts }) => ts === original.ts);
    return Object.assign(live, { original: new Message(workspace, original) });
  }

  /** What has arrived since the last look: messages in channels, replies in threads, events and pages. */
  function news() {
    const fresh = botMessages(workspace, (one) => !known.has(one) && !one.visibleTo);
    for (const { stored } of fresh) known.add(stored);
    const [events, pages] = [hook.events.slice(heard.hook), pager.events.slice(heard.pager)];
    Object.assign(heard, { hook: hook.events.length, pager: pager.events.length });
    return {
      posts: fresh.filter(({ stored }) => !stored.threadTs),
      replies: fresh.filter(({ stored }) => stored.threadTs),
      events: events.map(({ type, data }) => `${type} ${data.monitor}`).sort(),
      pages: pages.map(({ event_action, dedup_key }) => `${event_action} ${dedup_key}`).sort(),
    };
  }

  /** The dedup key of the last page that the release sent with these words. */
  function oldKey(words) {
    const page = recorded.pager.findLast(({ payload }) => words.test(payload?.summary ?? ""));
    expect(page, `the release paged ${words}`).toBeDefined();
    return page.dedup_key;
  }

  /** The alerts that PagerDuty would have open, from both versions' pages. */
  function openAlerts() {
    const open = new Set();
    for (const { event_action, dedup_key } of [...recorded.pager, ...pager.events]) {
      if (event_action === "trigger") open.add(dedup_key);
      if (event_action === "resolve") open.delete(dedup_key);
    }
    return [...open];
  }

  async function press(person, message, label) {
    await person.press(message.original ?? message, label);
    await world.settle();
  }

  async function ask(person, text) {
    await person.command(text);
    await world.settle();
    return person.answers().at(-1);
  }

  async function run(...names) {
    const results = await world.run(undefined, { names });
    return Object.fromEntries(results.map((result) => [result.monitor, result]));
  }

  return { ...chat.people, chat, teams, world, recorded, old, news, oldKey, openAlerts, press, ask, run };
}
