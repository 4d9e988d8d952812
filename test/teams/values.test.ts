import { expect, test } from "vitest";
import { startBot } from "./bot.ts";

test.each([
  ["the same replica", 1],
  ["another replica", 2],
])("a slow page with values is never stored, and %s shows it after %i reads", async (where, reads) => {
  let release = () => {};
  const slow = new Promise<void>((resolve) => (release = resolve));
  const form = { draftId: "", title: "Values", items: [{ kind: "text", line: "planted" } as const], submits: [] };
  const load = () => slow.then(() => ({ ...form, holdsValues: true }));
  const { editor, handler, standIn, idle, startReplica, notes } = await startBot(
    { command: (_, asked) => asked.openDialog(load), press: (_, __, asked) => asked.openDialog(load) },
    300,
  );
  standIn.options.patient = false;
  const dialog = await editor.openForm("values");
  expect(dialog.title).toBe("Still working");
  release();
  await idle();
  expect([...notes.keys()].join()).toContain("slow-page");
  expect([...notes.values()].join()).not.toContain("planted");

  if (where === "another replica") await startReplica();
  standIn.options.patient = true;
  await dialog.press("Continue");
  expect(dialog.text).toContain("planted");
  expect(handler.press).toHaveBeenCalledTimes(reads);
});
