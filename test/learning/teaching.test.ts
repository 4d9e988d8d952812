import { describe, expect, test } from "vitest";
import { createSlackDriver } from "../support/slack-driver.ts";
import { createTeamsDriver } from "../support/teams-driver.ts";
import { ENGINES, every, ms } from "../support/world.ts";
import {
  committedBy,
  dayAt,
  days,
  freshness,
  instant,
  near,
  rows,
  wobble,
  threadText,
  volume,
  watchingInChat,
} from "./support.ts";

/** A daily monitor on these counts, started at the end of day 29. */
async function teaching(counts, keys = {}, options = {}) {
  const watched = await watchingInChat(volume({ schedule: "@daily", ...keys }), { at: dayAt(30), ...options });
  const { world, editor } = watched;
  await watched.warehouse.insert(days(counts));
  await world.start();
  const runs = committedBy(world.app);
  return {
    ...watched,
    status: () => runs.at(-1).monitor.state.status,
    latest: () => runs.at(-1).points.at(-1),
    async through(from, to) {
      for (let day = from; day <= to; day++) await world.advance(dayAt(day + 1));
    },
    async expected(incident, choice) {
      const dialog = await editor.pressForDialog(incident, "Expected");
      await (choice === "One-off" ? dialog.submit() : dialog.press(choice));
      await world.settle();
      return dialog;
    },
  };
}

const withButton = (message, label) => message.replies.filter(({ buttons }) => buttons.includes(label));

describe.each([
  { name: "Slack", driver: () => createSlackDriver(), engine: "sqlite" },
  { name: "Teams", driver: createTeamsDriver, engine: ENGINES.at(-1) },
])("in $name, on $engine", ({ driver, engine }) => {
  test("a lasting level is offered once as the new normal, which can be undone", async () => {
    const bot = await teaching([...near(100, 30), ...near(200, 12), 100], {}, { engine, chat: await driver() });
    await bot.through(30, 37);
    const [incident, ...others] = bot.chat.messages().filter(({ text }) => !/settled/.test(text));
    const offers = withButton(incident, "New normal");
    expect([others.length, offers.length]).toEqual([0, 1]);

    await bot.press(offers[0], "New normal");
    expect(incident.text).toMatch(/Resolved[^]*Marked as expected/);
    await bot.through(38, 40);
    expect(bot.latest()).toMatchObject({ status: "ok", expected: expect.closeTo(200, -1.5) });

    await bot.press(withButton(incident, "Undo")[0], "Undo");
    await bot.through(41, 41);
    expect(bot.latest()).toMatchObject({ status: "anomaly", expected: expect.closeTo(100, -1.5) });
    expect(bot.chat.violations()).toEqual([]);
  });
});

test("a doubled level is one incident and one offer, though the quiet nights stay within their band", async () => {
  const bot = await teaching([], { bucket: "1h", schedule: "every 6 hours" }, { at: dayAt(15) });
  const countOf = (_, hour) =>
    Math.round((hour >= 15 * 24 && hour < 20 * 24 ? 2 : 1) * (hour % 24 < 8 ? 3 : 60) * (1 + 0.05 * wobble(hour)));
  await bot.warehouse.insert(rows("1h", dayAt(0), dayAt(21), countOf));
  for (const at of every("6h", dayAt(15), dayAt(21))) await bot.world.advance(at + ms("6h"));
  const incidents = bot.chat.messages().filter(({ text }) => text.includes("Volume of"));
  expect(incidents.map((incident) => withButton(incident, "New normal").length)).toEqual([1]);
  expect(bot.hook.types().filter((type) => /opened|resolved/.test(type))).toEqual([
    "incident.opened",
    "incident.resolved",
  ]);
});

describe("Expected", () => {
  test.each([
    ["volume", {}],
    [
      "a custom query",
      {
        type: "sql",
        table: undefined,
        time_column: undefined,
        column: "id",
        training: "30d",
        query: "SELECT count(*) FROM orders WHERE created_at >= :window_start AND created_at < :window_end",
      },
    ],
  ])("one-off resolves an incident of %s, and leaves the limits as they are", async (_, keys) => {
    const bot = await teaching([...near(100, 30), 300, 100, 300], keys);
    await bot.through(30, 30);
    const [incident] = bot.chat.messages();
    await bot.expected(incident, "One-off");
    expect([bot.status(), incident.text]).toEqual(["ok", expect.stringMatching(/Marked as expected/)]);
    expect(threadText(incident)).not.toMatch(/Repaired/);
    await bot.through(31, 32);
    expect(bot.latest()).toMatchObject({ status: "anomaly", expected: expect.closeTo(100, -1.5) });
  });

  test("new normal keeps the week's shape, and makes the old level an anomaly", async () => {
    const shaped = [...near(100, 30), ...near(300, 14), 100].map((count, day) =>
      day % 7 < 5 ? count : Math.round(count / 5),
    );
    const bot = await teaching(shaped);
    await bot.through(30, 31);
    await bot.expected(bot.chat.messages()[0], "New normal");
    await bot.through(32, 43);
    expect(bot.hook.types()).toEqual(["incident.opened", "incident.resolved"]);
    await bot.through(44, 44);
    expect(bot.status()).toBe("anomaly");
  });

  test("an outage is never offered or accepted as normal, nor learned with the level that follows it", async () => {
    const bot = await teaching([...near(100, 31), 0, 0, 0, 0, ...near(200, 9)]);
    await bot.through(30, 34);
    const [incident] = bot.chat.messages();
    expect(withButton(incident, "New normal")).toEqual([]);
    const refused = await bot.expected(incident, "New normal");
    expect(refused.text).toMatch(/No rows at all cannot be the new normal/);
    await refused.close();
    await bot.through(35, 35);
    await bot.expected(incident, "New normal");
    await bot.through(36, 43);
    expect(bot.status()).toBe("ok");
    await bot.through(44, 44);
    expect(bot.latest()).toMatchObject({ value: 0, status: "anomaly" });
    expect(bot.hook.types().filter((type) => type === "incident.opened")).toHaveLength(2);
  });

  test("new normal moves a change limit's baseline", async () => {
    const bot = await teaching([...near(100, 30), ...near(200, 6)], { threshold: { change: "20%" } });
    await bot.through(30, 34);
    expect(bot.status()).toBe("anomaly");
    await bot.expected(bot.chat.messages()[0], "New normal");
    await bot.through(35, 35);
    expect(bot.status()).toBe("ok");
  });

  test("new normal works on a whole table's total, where a one-off waits for the next run", async () => {
    const bot = await teaching([1000], { time_column: undefined });
    const grow = async (day, count) => {
      await bot.warehouse.insert(days([count]));
      await bot.through(day, day);
    };
    for (let day = 30; day < 40; day++) await grow(day, 20);
    await grow(40, 900);
    await bot.expected(bot.chat.messages()[0], "One-off");
    expect(bot.hook.types()).toEqual(["incident.opened", "incident.resolved"]);
    await grow(41, 20);
    await bot.expected(bot.chat.messages().at(-1), "New normal");
    for (let day = 42; day < 45; day++) await grow(day, 20);
    expect([bot.status(), bot.hook.types().at(-1)]).toEqual(["ok", "incident.resolved"]);
  });

  test("acknowledging teaches nothing", async () => {
    const bot = await teaching([...near(100, 30), 200, 200]);
    await bot.through(30, 30);
    await bot.press(bot.chat.messages()[0], "Acknowledge");
    await bot.through(31, 31);
    expect(bot.status()).toBe("anomaly");
  });

  test("new normal for a silence learns the schedule afresh, but does not excuse a dead table for ever", async () => {
    const bot = await teaching([], freshness({ schedule: "hourly" }), { at: instant(dayAt(30)) - ms("2h") });
    await bot.warehouse.insert(every("30m", dayAt(0), dayAt(30)));
    for (const wait of ["1h", "1h", "6h"]) await bot.world.advance(wait);
    await bot.expected(bot.chat.messages().at(-1), "New normal");
    await bot.world.advance("10d");
    expect(bot.status()).toBe("learning");
    await bot.world.advance("30d");
    expect(bot.status()).toBe("anomaly");
  });

  test("an expected silence may last as long again, and no longer", async () => {
    const bot = await teaching([], freshness({ schedule: "hourly" }), { at: instant(dayAt(30)) - ms("2h") });
    await bot.warehouse.insert(every("30m", dayAt(0), dayAt(30)));
    for (const wait of ["1h", "1h", "6h"]) await bot.world.advance(wait);
    await bot.expected(bot.chat.messages().at(-1), "One-off");
    await bot.world.advance("5h");
    expect(bot.status()).toBe("pending");
    await bot.world.advance("3h");
    expect(bot.status()).toBe("anomaly");
  });
});

describe.each(ENGINES)("retrain, on %s", (engine) => {
  test("since a date forgets what came before, and can be undone", async () => {
    const bot = await teaching([...near(100, 30), ...near(200, 10)], {}, { engine });
    await bot.through(30, 38);
    const answer = await bot.command(`retrain v since ${dayAt(30).slice(0, 10)}`);
    expect(bot.latest()).toMatchObject({ status: "ok", expected: expect.closeTo(200, -1.5) });
    await bot.through(39, 39);
    expect(bot.chat.messages()[0].text).toMatch(/Resolved/);
    await bot.press(answer, "Undo");
    expect(bot.status()).toBe("anomaly");
  });

  test("with no date reads the table's history again, as a first run would", async () => {
    const bot = await teaching([...near(0, 28), 100, 100], {}, { engine });
    await bot.warehouse.insert(days(near(100, 28)));
    await bot.command("run v");
    expect(bot.status()).toBe("learning");
    await bot.command("retrain v");
    expect(bot.status()).toBe("ok");
  });
});

test("retrain refuses what it cannot do", async () => {
  const bot = await teaching(near(100, 30));
  await bot.world.stop();
  await bot.world.configure({ monitors: [volume(), volume({ name: "fixed", threshold: { min: 1 } })] });
  await bot.world.start();
  for (const [typed, why] of [
    ["fixed", /fixed limits/],
    ["v since 2030-01-01", /future/],
    ["v since 3rd May", /not a time/],
    ["v since Monday", /not a time/],
  ] as const)
    expect.soft((await bot.command(`retrain ${typed}`)).text).toMatch(why);
  await bot.chat.people.member.command("retrain v");
  await bot.world.settle();
  expect(bot.chat.people.member.answers().at(-1).text).toMatch(/Only editors/);
});
