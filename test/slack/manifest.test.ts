import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { load } from "js-yaml";
import { botScopes } from "../../src/channels/slack/scopes.ts";
import { card, chart, startBot } from "../support/slack-bot.ts";

const manifest: any = load(readFileSync(new URL("../../manifest.yml", import.meta.url), "utf8"));

test("the manifest asks for exactly the scopes that the calls and events need", async () => {
  const bot = await startBot({ home: () => Promise.resolve(card("Home")) });
  await bot.member.openHome();
  for (const address of ["#data-alerts", "C0OTHER", "U0MEMBER"]) {
    await bot.chat.post({ address, card: card("Late", chart("a")), deliveryId: "1", unclearSince: Date.now() });
  }
  const forReceiving = ["commands", "app_mentions:read"];
  const used = [...new Set([...bot.calls.flatMap((call) => call.scopes), ...forReceiving])].sort();
  expect(manifest.oauth_config.scopes.bot).toEqual(used);
  expect(botScopes).toEqual(used);
});

test("the manifest is within Slack's limits, and subscribes to what the bot handles", () => {
  expect(manifest.display_information.name.length).toBeLessThanOrEqual(35);
  expect(manifest.display_information.description.length).toBeLessThanOrEqual(140);
  expect(manifest.features.slash_commands).toMatchObject([{ command: "/monitor", should_escape: true }]);
  expect(manifest.settings.event_subscriptions.bot_events).toEqual(["app_home_opened", "app_mention"]);
});
