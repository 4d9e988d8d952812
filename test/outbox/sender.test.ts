import { describe, expect, test, vi } from "vitest";
import { say } from "../../src/cards/wording.ts";
import { transact } from "../../src/outbox/transaction.ts";
import { Sender } from "../../src/outbox/sender.ts";
import { outboxBacklog, requeueFailed } from "../../src/store/outbox.ts";
import { postedIds } from "../operations/workers.ts";
import { createSlackDriver } from "../support/slack-driver.ts";
import { createReceiver, createWorld, ENGINES, ms } from "../support/world.ts";

const faults = {
  name: "faults",
  type: "sql",
  query: "SELECT count(*) FROM orders",
  threshold: { max: 0 },
  schedule: "@hourly",
};

async function failingWorld(store, { chat = undefined as any, monitor = {}, channels = {} } = {}) {
  const world = await createWorld({ store, chat, config: { channels, monitors: [{ ...faults, ...monitor }] } });
  await world.warehouse.insert([world.now()]);
  return world;
}

/** Starts the bot, with the clock standing still. */
async function startStill(world) {
  const { settle } = world;
  world.settle = () => settle(0);
  await world.start();
}

const queuePosts = (world, count) =>
  transact(world.app, {}, ({ outgoing }) => {
    for (let index = 0; index < count; index++)
      outgoing.post({ destination: world.chat.channel }, say(`Post ${index}`));
    return Promise.resolve();
  });

describe.each(ENGINES)("on %s", (store) => {
  test("after a 429 with Retry-After 20 and a restart, the alert is sent once, and no sooner", async () => {
    const chat = await createSlackDriver();
    const world = await failingWorld(store, { chat });
    chat.standIn.faults.add("chat.postMessage", { kind: "throttle", retryAfterSeconds: 20 });
    await startStill(world);
    await world.stop();
    await world.start();
    await world.advance("19s");
    expect(chat.standIn.calls.filter(({ method }) => method === "chat.postMessage")).toHaveLength(1);
    expect([chat.messages().length, world.hook.types()]).toEqual([0, ["incident.opened"]]);
    await world.advance("1s");
    expect(chat.messages()).toHaveLength(1);
  });

  test("retries start within 2 s and back off, and an incident's events keep their order and ids", async () => {
    const world = await failingWorld(store);
    world.hook.respond = () => 500;
    await startStill(world);
    await world.advance("2s");
    expect(world.hook.requests).toHaveLength(2);
    for (let second = 0; second < 60; second += 2) await world.advance("2s");
    expect(world.hook.requests.length).toBeGreaterThanOrEqual(5);
    expect(world.hook.requests.length).toBeLessThanOrEqual(7);
    await world.warehouse.sql("DELETE FROM orders");
    await world.advance("1h");
    expect(new Set(world.hook.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
    world.hook.respond = () => 200;
    await world.advance("5m");
    expect(world.hook.types()).toEqual(["incident.opened", "incident.resolved"]);
  });

  test("an event that was given up on is sent again together with those that overtook it", async () => {
    const world = await failingWorld(store);
    world.hook.respond = () => 410;
    await world.start();
    world.hook.respond = () => 200;
    await world.warehouse.sql("DELETE FROM orders");
    await world.advance("1h");
    expect(await requeueFailed(world.app.store.db, world.now())).toBe(1);
    await world.settle();
    expect(world.hook.types()).toEqual(["incident.resolved", "incident.opened", "incident.resolved"]);
    expect(await world.app.store.db.delivery.count({ where: { destination: "webhook:hook" } })).toBe(0);
  });

  test("pacing holds across senders, and a clock that goes back does not stop it", async () => {
    const chat = await createSlackDriver();
    const world = await createWorld({ store, chat });
    await world.open();
    await queuePosts(world, 8);
    const send = async () => {
      for (const sender of [new Sender(world.app, "bot"), new Sender(world.app, "bot")]) {
        sender.wake();
        await sender.idle();
      }
      return chat.messages().length;
    };
    expect(await send()).toBe(5);
    world.setTime(world.now() + 1000);
    expect(await send()).toBe(6);
    world.setTime(world.now() - ms("1d"));
    expect(await send()).toBe(6);
    world.setTime(world.now() + 2000);
    expect(await send()).toBe(8);
  });

  test("a sender that stalled past its lease does not post what another has sent since", async () => {
    const chat = await createSlackDriver();
    const world = await createWorld({ store, chat });
    const app = await world.open();
    await queuePosts(world, 3);
    let resume;
    const pause = new Promise((resolve) => (resume = resolve));
    const stalled = new Sender(app, "bot");
    const channel: any = await stalled.channels.get(app.config, chat.channel);
    const post = channel.chat.post.bind(channel.chat);
    channel.chat.post = (given) => post(given).finally(() => pause);
    stalled.wake();
    await vi.waitFor(() => expect(chat.messages()).toHaveLength(1), 20_000);
    await world.advance("21s");
    resume();
    await stalled.idle();
    expect(chat.messages().map(({ text }) => text)).toEqual(["Post 0", "Post 1", "Post 2"]);
  });
});

test.each(["lose_reply", "server_error"] as const)("after Slack's %s there is one message", async (kind) => {
  const chat = await createSlackDriver();
  const world = await failingWorld("sqlite", { chat });
  chat.standIn.faults.add("chat.postMessage", { kind }, 3);
  await world.start();
  expect(chat.messages()).toHaveLength(1);
  expect(new Set(postedIds(chat)).size).toBe(postedIds(chat).length);
  expect(await outboxBacklog(world.app.store.db)).toMatchObject({ pending: 0, failed: 0 });
});

test("a channel that hangs holds up no other", async () => {
  const chat = await createSlackDriver();
  const world = await failingWorld("sqlite", { chat });
  let answer;
  chat.standIn.faults.add("chat.postMessage", { kind: "hold", until: new Promise((resolve) => (answer = resolve)) });
  const starting = world.start();
  await vi.waitFor(() => expect(world.hook.types()).toEqual(["incident.opened"]), 10_000);
  expect(chat.messages()).toEqual([]);
  answer();
  await starting;
  expect(chat.messages()).toHaveLength(1);
});

test("a new alert goes ahead of a long queue", async () => {
  const chat = await createSlackDriver();
  const world = await failingWorld("sqlite", { chat });
  await world.open();
  await queuePosts(world, 300);
  await startStill(world);
  await world.advance("1s");
  expect(chat.messages().filter(({ text }) => text.includes("faults"))).toHaveLength(1);
});

test("after a day of failures it gives up, tells the owner, shows why, and sends again on a press", async () => {
  const chat = await createSlackDriver();
  const { member, outsider } = chat.people;
  const pager = await createReceiver();
  pager.respond = () => 503;
  const monitor = { notify: ["pager"], owners: [member.id], schedule: "0 0 1 1 *" };
  const world = await failingWorld("sqlite", { chat, monitor, channels: { pager: { webhook: pager.url } } });
  await startStill(world);
  const lastAnswer = async (person, text) => {
    await person.command(text);
    await world.settle();
    return person.answers().at(-1);
  };
  expect((await lastAnswer(member, "outbox")).text).toMatch(/1 being retried for webhook:pager.*HTTP 503/);
  for (let step = 0; step < 10; step++) await world.advance("3h");
  expect(chat.messages(member.id).map(({ text }) => text)).toEqual([
    expect.stringMatching(/faults could not be delivered/),
  ]);
  expect((await lastAnswer(outsider, "outbox")).text).toMatch(/Only full members/);

  const listed = await lastAnswer(member, "outbox");
  expect(listed.text).toMatch(/1 given up for webhook:pager/);
  expect(listed.text).not.toContain(pager.url);
  pager.respond = () => 200;
  await member.press(listed, "Send again");
  await world.settle();
  expect(pager.types()).toEqual(["incident.opened"]);
  expect((await lastAnswer(member, "outbox")).text).toMatch(/Everything has been delivered/);
  expect(chat.violations()).toEqual([]);
});
