import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Every file of the store as text, with what has been deleted from it and not yet overwritten. */
function storeOf({ folder }) {
  const store = join(folder, ".tablewatch");
  const files = readdirSync(store, { withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ name }) => readFileSync(join(store, name), "latin1")).join();
}

/** All that left the bot or stayed in it, but for dialogs. */
export function everywhere({ chat, world, hook, pager, editor, member }) {
  const messages = [
    ...chat.messages(),
    ...chat.messages().flatMap(({ replies }) => replies),
    ...editor.answers(),
    ...member.answers(),
  ];
  const shown = messages.map(({ text, notification, images }) => [text, notification, images.map(({ alt }) => alt)]);
  return JSON.stringify([shown, hook.requests, pager.requests, world.logs]) + storeOf(world);
}
