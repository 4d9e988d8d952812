import { generateKeyPairSync, randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import type { ChatHandler } from "../../src/channels/interaction.ts";
import { readTeamsSettings } from "../../src/channels/teams/settings.ts";
import { saying, startBot } from "./bot.ts";

const tellStanding: Partial<ChatHandler> = {
  command: async (_text, visit) => visit.tell(saying((await visit.actor()).standing)),
};

test("credentials are all there, or absent", () => {
  const env = { MicrosoftAppId: randomUUID(), MicrosoftAppPassword: "secret", MicrosoftAppTenantId: randomUUID() };
  expect(readTeamsSettings({ MicrosoftAppId: "", MicrosoftAppType: "" })).toBeUndefined();
  expect(readTeamsSettings(env)?.loginUrl).toBe(`https://login.microsoftonline.com/${env.MicrosoftAppTenantId}`);
  expect(() => readTeamsSettings({ ...env, MicrosoftAppId: " " })).toThrow(/needs MicrosoftAppId\./);
  expect(() => readTeamsSettings({ ...env, MicrosoftAppTenantId: "example.com" })).toThrow(/TenantId must be a GUID/);
  expect(() => readTeamsSettings({ ...env, MicrosoftAppType: "MultiTenant" })).toThrow(/SingleTenant/);
  expect(() => readTeamsSettings({ ...env, ToChannelFromBotLoginUrl: "login" })).toThrow(/must be a URL/);
});

test("only a current token from Teams, for this bot and this service URL, is let in", async () => {
  const { standIn, editor, handler, idle } = await startBot(tellStanding);
  const tokens = [
    "",
    await standIn.sign({}, generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey),
    await standIn.sign({ aud: randomUUID() }),
    await standIn.sign({ iss: "another issuer" }),
    await standIn.sign({ exp: 1 }),
    await standIn.sign({ serviceurl: `${standIn.serviceUrl}other/` }),
    await standIn.sign(),
  ];
  const statuses: number[] = [];
  for (const token of tokens) statuses.push((await standIn.deliver(editor.mention("list"), token)).status);
  await idle();
  expect(statuses).toEqual([401, 401, 401, 401, 401, 401, 200]);
  expect(handler.command).toHaveBeenCalledOnce();
});

test("another tenant is refused, and leaves no trace", async () => {
  const { standIn, handler, idle, notes } = await startBot(tellStanding);
  const before = new Map(notes);
  const activity = standIn.addPerson("Stranger").mention("list");
  activity.channelData.tenant.id = randomUUID();
  expect((await standIn.deliver(activity)).status).toBe(403);
  delete activity.channelData.tenant;
  delete activity.conversation.tenantId;
  expect((await standIn.deliver(activity)).status).toBe(403);
  await idle();
  expect(handler.command).not.toHaveBeenCalled();
  expect(notes).toEqual(before);
});

test("a body that is too large or malformed gets a bare refusal", async () => {
  const { standIn, editor, url } = await startBot();
  expect((await standIn.deliver(editor.mention("x".repeat(2_000_000)))).status).toBe(413);
  expect((await standIn.deliver({ type: "message" })).status).toBe(400);
  expect((await standIn.deliver({ ...editor.mention(""), type: "invoke", name: "task/submit", value: 1 })).status).toBe(
    400,
  );
  const headers = { "content-type": "application/json" };
  const broken = await fetch(`${url}/api/messages`, { method: "POST", headers, body: "{" });
  expect([broken.status, await broken.text()]).toEqual([400, "Bad Request"]);
});

test.each([
  [{}, "member"],
  [{ userRole: "guest" }, "outsider"],
  [{ userRole: undefined }, "outsider"],
  [{ userPrincipalName: "guest_example.org#EXT#@example.com" }, "outsider"],
  [{ tenantId: randomUUID() }, "outsider"],
  [{ aadObjectId: undefined }, "outsider"],
])("someone with %o stands as %s", async (changes, standing) => {
  const { standIn, idle } = await startBot(tellStanding);
  const person = standIn.addPerson("Visitor", changes);
  await person.command("list");
  await idle();
  expect(person.answers()).toMatchObject([{ text: standing }]);
});

test("a failed look-up grants nothing, and is not remembered", async () => {
  const { standIn, editor, idle } = await startBot(tellStanding);
  standIn.fail("member", { status: 429 });
  for (const text of ["first", "second"]) await editor.command(text).then(idle);
  expect(editor.answers()).toMatchObject([{ text: expect.stringContaining("could not confirm") }, { text: "member" }]);
});
