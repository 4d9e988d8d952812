import { createSlackDriver } from "../../test/support/slack-driver.ts";
import { printTable, Project, timed, until } from "./support.ts";
import { fleetWarehouse, tableName } from "./warehouses.ts";

/** Every monitor fails at once, fails again, and is acknowledged with one press. */
async function stormOf(url: string, tables: number, perTable: number) {
  const monitors = Array.from({ length: tables * perTable }, (_, index) => ({
    ...{ name: `m${index}`, type: "volume", table: tableName("fleet", index % tables), time_column: "created_at" },
    ...{ schedule: "on_demand", threshold: { min: 1000 + index } },
  }));
  const chat = await createSlackDriver();
  const config = { sources: { warehouse: { url } }, defaults: { notify: [chat.channel] } };
  const project = new Project({ ...config, monitors }, chat.env);
  const bot = await project.startBot();
  chat.attach(bot.url);
  const shows = (words: string) => until(() => chat.messages().some(({ text }) => text.includes(words)), 10);
  const failing = await timed(() => bot.runs().then(() => shows(`${monitors.length} open`)));
  const again = await timed(() => bot.runs());
  const [summary] = chat.messages();
  const acknowledging = await timed(() =>
    chat.people.member.press(summary, "Acknowledge all").then(() => shows(`${monitors.length} acknowledged`)),
  );
  const row = { monitors: monitors.length, "all fail, s": failing / 1000, "fail again, s": again / 1000 };
  const rest = {
    "Acknowledge all, s": acknowledging / 1000,
    messages: chat.messages().length,
    "peak MB": bot.peakMb(),
  };
  await bot.stop();
  await chat.stop();
  return { ...row, ...rest };
}

/** The source has lost its database, at two runs of all its monitors. */
async function outageOf(url: string, count: number) {
  const monitors = Array.from({ length: count }, (_, index) => ({
    name: `m${index}`,
    type: "schema",
    table: tableName("fleet", index),
    schedule: "on_demand",
  }));
  const chat = await createSlackDriver();
  const sources = { warehouse: { url: Object.assign(new URL(url), { pathname: "/gone" }).href } };
  const bot = await new Project({ sources, defaults: { notify: [chat.channel] }, monitors }, chat.env).startBot();
  const shown = () =>
    until(() => chat.messages().some(({ text }) => text.includes(`${count.toLocaleString("en-US")} monitors`)), 10);
  const [first, again] = [await timed(() => bot.runs().then(shown)), await timed(() => bot.runs())];
  const row = {
    monitors: count,
    "all fail, s": first / 1000,
    "fail again, s": again / 1000,
    messages: chat.messages().length,
  };
  await bot.stop();
  await chat.stop();
  return row;
}

export async function benchStorm(): Promise<void> {
  const url = await fleetWarehouse();
  const rows: Record<string, unknown>[] = [];
  for (const [tables, perTable] of [
    [200, 1],
    [2000, 1],
    [2000, 5],
  ] as const)
    rows.push(await stormOf(url, tables, perTable));
  printTable("A storm", rows);
  printTable("A source that is down", [await outageOf(url, 10_000)]);
}
