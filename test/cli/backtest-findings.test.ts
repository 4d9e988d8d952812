// A long backtest of a wide table stays short to read.
import { expect, test } from "vitest";
import { answerTo } from "../definitions/support.ts";
import { seeded } from "../scenarios/columns.ts";
import { tablewatch } from "../support/cli.ts";
import { createSlackDriver } from "../support/slack-driver.ts";
import { createWorld, every, iso, ms } from "../support/world.ts";

test(
  "400 days of 50 columns give a line for each fault, in the command and in chat",
  { timeout: 180_000 },
  async () => {
    const chat = await createSlackDriver();
    const monitors = [
      { name: "wide", type: "profile", table: "wide", time_column: "created_at", schedule: "on_demand" },
    ];
    const world = await createWorld({ at: new Date().toISOString(), chat, config: { monitors } });
    // Twice, all columns break for three days: half lose their values, and half change their scale.
    const random = seeded(7);
    const today = world.now() - (world.now() % ms("1d"));
    const rows = every("36m", today - ms("400d"), today).map((at) => {
      const isBroken = [10, 11, 12].includes(Math.floor((today - at) / ms("1d")) % 200);
      const values = Array.from({ length: 50 }, (_, index) => {
        const value = Math.floor(100 + 900 * random());
        return !isBroken ? value : index % 2 ? "NULL" : 100 * value;
      });
      return `('${iso(at)}', ${values.join()})`;
    });
    const columns = Array.from({ length: 50 }, (_, index) => `c${index} integer`);
    await world.warehouse.sql(
      `CREATE TABLE wide (created_at timestamp, ${columns.join()}); INSERT INTO wide VALUES ${rows.join()}`,
    );

    const lines = (await tablewatch(world.folder, ["backtest", "wide"])).stdout.trim().split("\n");
    expect(lines.at(-1)).toMatch(/^Would have alerted \d+ times in the last 3\d\d days/);
    expect(lines.filter((line) => /is NULL|times its usual size/.test(line))).toHaveLength(2);
    expect(lines.length).toBeLessThan(12);
    expect(lines.filter((line) => line.length > 300)).toEqual([]);

    await world.start();
    const { text, images } = await answerTo(world, chat.people.editor, "backtest wide");
    expect(text).toMatch(/Would have alerted \d+ times? in the last (89|90) days/);
    expect(text.length).toBeLessThan(1200);
    expect(images[0].alt).toMatch(/^Chart of wide: findings/);
    expect(chat.violations()).toEqual([]);
  },
);
