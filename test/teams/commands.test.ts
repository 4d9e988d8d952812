import { expect, test } from "vitest";
import { saying, startBot } from "./bot.ts";

const button = (label: string) => ({ label, action: label.toLowerCase(), target: "incident 7" });

test("a mention is a command as typed, and is answered in its thread", async () => {
  const { editor, handler, idle, driver } = await startBot({
    command: (text, interaction) => interaction.tell(saying(text)),
  });
  const text = `show "a < b && c" &amp; <at>x</at> 注文`;
  await editor.command(text).then(idle);
  await editor.chat("list").then(idle);
  expect(editor.answers()).toMatchObject([{ text }, { text: "list" }]);
  expect(driver.messages()).toEqual([]);
  const interaction = handler.command.mock.calls[0]?.[1];
  expect(interaction).toMatchObject({ destination: driver.channel, threadRef: undefined });
  expect(await interaction?.actor()).toEqual({
    id: editor.id,
    name: "Editor",
    standing: "member",
    timezone: "Europe/Berlin",
  });
});

test("a mention or a press in an incident's thread names that thread", async () => {
  const { member, post, handler, idle } = await startBot({ command: () => Promise.resolve() });
  const { ref, message } = await post(saying("Stale", button("Rerun")));
  await member.say(message, "run");
  await member.press(message, "Rerun").then(idle);
  expect(handler.command).toHaveBeenCalledWith("run", expect.objectContaining({ threadRef: ref }));
  expect(handler.press).toHaveBeenCalledWith("rerun", "incident 7", expect.objectContaining({ threadRef: ref }));
});

test("a request that is delivered twice keeps its id, and talk among others is ignored", async () => {
  const { member, standIn, handler, idle } = await startBot({ command: () => Promise.resolve() });
  const activity = member.mention("run");
  for (const sent of [activity, activity, member.mention("run"), { ...activity, entities: [] }])
    await standIn.deliver(sent);
  await idle();
  const ids = handler.command.mock.calls.map(([, interaction]) => interaction.requestId);
  expect(ids).toHaveLength(3);
  expect(new Set(ids).size).toBe(2);
});

test("a person mentioned in a command becomes their id", async () => {
  const { editor, member, standIn, handler, idle } = await startBot({ command: () => Promise.resolve() });
  const activity = editor.mention("assign");
  activity.text += "<at>Member</at>";
  activity.entities.push({ type: "mention", text: "<at>Member</at>", mentioned: { id: member.member.id } });
  await standIn.deliver(activity).then(idle);
  expect(handler.command.mock.calls[0]?.[0]).toBe(`assign\n${member.id}`);
});

test("home shows the person's own Home", async () => {
  const { member, idle } = await startBot({ home: ({ name }) => Promise.resolve(saying(`Home of ${name}`)) });
  await member.chat("Home").then(idle);
  expect(member.answers()).toMatchObject([{ text: "Home of Member" }]);
});

test("a press is answered before its work ends, and the answer leaves the shared card alone", async () => {
  let finish = () => {};
  const { member, post, idle } = await startBot({
    async press(_action, _target, interaction) {
      await new Promise<void>((resolve) => (finish = resolve));
      await interaction.retell(saying("Still stale"));
    },
  });
  const { message } = await post(saying("Stale", { ...button("Rerun"), confirm: "Scan the table again?" }));
  await member.press(message, "Rerun");
  expect(member.answers()).toEqual([]);
  finish();
  await idle();
  expect(member.answers()).toMatchObject([{ text: "Still stale\nFor @Member" }]);
  expect(message).toMatchObject({ text: "Stale", edits: 0 });
});

test("retell replaces the presser's own answer, and nobody else's", async () => {
  const { member, editor, idle } = await startBot({
    command: (_text, interaction) => interaction.tell(saying("Page 1", button("Next"))),
    press: (_action, _target, interaction) => interaction.retell(saying("Page 2")),
  });
  await member.command("list").then(idle);
  const [answer] = member.answers();
  await editor.press(answer, "Next").then(idle);
  expect(answer?.text).toBe("Page 1");
  await member.press(answer, "Next").then(idle);
  expect(member.answers()).toMatchObject([{ text: "Page 2", edits: 1 }]);
  expect(editor.answers()).toHaveLength(1);
});

test("an answer that Teams refuses is logged, and does not fail the handler", async () => {
  const { member, standIn, idle, logged, handler } = await startBot({
    command: (_text, interaction) => interaction.tell(saying("Hello")),
  });
  standIn.fail("post", { status: 500 });
  await member.command("help").then(idle);
  expect(handler.command).toHaveResolved();
  expect(logged.join()).toMatch(/Could not answer/);
  expect(logged.join()).not.toMatch(/token-/);
});
