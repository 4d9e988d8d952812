// suggest on a warehouse that bills by bytes.
import { describe, expect, test } from "vitest";
import { partitionedBigQuery } from "../monitors/bigquery.ts";
import { stayOnLoopback } from "../sources/cloud/stand-in.ts";
import { tablewatch } from "../support/cli.ts";
import { createWorld } from "../support/world.ts";
import { answerTo, CHATS } from "./support.ts";

stayOnLoopback();

const [SMALL, LARGE] = [1e6, 5e9];

async function billing(bytes, chat?) {
  const at = new Date().toISOString();
  const { url, takeRanges } = await partitionedBigQuery({ latestAt: Date.now() - 86_400_000, bytesOf: () => bytes });
  const world = await createWorld({ at, chat, config: { sources: { warehouse: { url } } } });
  return { world, statementsRun: () => takeRanges().length };
}

test("the command says what it will read, and reads much only with --yes", async () => {
  const { world, statementsRun } = await billing(LARGE);
  const stopped = await tablewatch(world.folder, ["suggest", "shop", "--accept"]);
  expect(stopped.stderr).toMatch(/history of 1 table reads up to about \d+ GB[^]*No rows were read. Add --yes/);
  expect([stopped.code, stopped.stdout, statementsRun()]).toEqual([2, "", 0]);

  const agreed = await tablewatch(world.folder, ["suggest", "shop", "--yes", "--json"]);
  expect(agreed.json().training_bytes).toBeGreaterThan(LARGE);
  expect(agreed.json().suggestions).not.toEqual([]);
  expect(statementsRun()).toBeGreaterThan(0);
});

test("the command goes ahead with a small read, and says nothing of bytes where none are billed", async () => {
  const { world } = await billing(SMALL);
  expect(await tablewatch(world.folder, ["suggest", "shop"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("events-volume"),
    stderr: expect.stringMatching(/reads up to about \d+ MB/),
  });
  const free = await createWorld();
  expect((await tablewatch(free.folder, ["suggest"])).stderr).not.toMatch(/reads up to/);
});

describe.each(CHATS)("in $platform", ({ driver }) => {
  test("a large read waits for the editor who asked, and is done once", async () => {
    const chat = await driver();
    const { editor, member } = chat.people;
    const { world, statementsRun } = await billing(LARGE, chat);
    await world.start();
    const question = await answerTo(world, editor, "suggest shop");
    expect(question.text).toMatch(/reads up to about \d+ GB[^]*No rows have been read yet/);
    expect(question.text).not.toContain("events");
    if (chat.platform === "teams")
      expect((await answerTo(world, member, () => member.press(question, "Read it"))).text).toMatch(/Only editors/);
    expect(statementsRun()).toBe(0);

    expect((await answerTo(world, editor, () => editor.press(question, "Read it"))).text).toMatch(
      /suggested for 1 table/,
    );
    expect(statementsRun()).toBeGreaterThan(0);
    expect((await answerTo(world, editor, () => editor.press(question, "Read it"))).text).toMatch(/used, expired/);
    expect(statementsRun()).toBe(0);
    expect(chat.violations()).toEqual([]);
  });
});
