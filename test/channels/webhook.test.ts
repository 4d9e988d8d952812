import { createHmac } from "node:crypto";
import { inspect } from "node:util";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { retryAfterMs } from "../../src/channels/http.ts";
import { checkWebhookSecret } from "../../src/config/webhook-secret.ts";
import { createWebhookChannel } from "../../src/channels/webhook.ts";
import { anEvent, failureOf, startReceiver } from "./events.ts";

const SECRET = `whsec_${Buffer.alloc(32, 250).toString("base64")}`;

test("a receiver verifies the request with the reference library", async () => {
  const { url, requests } = await startReceiver();
  await createWebhookChannel({ url, secret: SECRET }).send(anEvent());
  expect(new Webhook(SECRET).verify(requests[0].body, requests[0].headers)).toEqual({
    type: "incident.opened",
    timestamp: "2027-01-04T06:00:00.000Z",
    data: anEvent().data,
  });
});

test("any other secret signs with its own bytes, and the id has no dot", async () => {
  const { url, requests } = await startReceiver();
  await createWebhookChannel({ url, secret: "пароль 1" }).send(anEvent({ deliveryId: "a.b" }));
  const { headers, body } = requests[0];
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
  expect(headers["webhook-signature"]).toBe(`v1,${createHmac("sha256", "пароль 1").update(signed).digest("base64")}`);
  expect(headers["webhook-id"]).not.toContain(".");
});

test("without a secret the request is unsigned, and a login in the URL becomes basic authentication", async () => {
  const { url, requests } = await startReceiver();
  await createWebhookChannel({ url: url.replace("//", "//bot:p%40ss@") }).send(anEvent());
  expect(requests[0].headers["webhook-signature"]).toBeUndefined();
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa("bot:p@ss")}`);
});

test.each([
  [410, {}, { kind: "permanent" }],
  [404, {}, { kind: "retry" }],
  [307, { location: "/elsewhere" }, { kind: "retry" }],
  [500, {}, { kind: "unclear" }],
  [0, {}, { kind: "unclear" }],
  [429, { "retry-after": "20" }, { kind: "throttled", retryAfterMs: 20_000 }],
  [503, { "retry-after": "5" }, { kind: "throttled", retryAfterMs: 5000 }],
])("status %i is one attempt and names no address", async (status, headers, failure) => {
  const { url, requests } = await startReceiver(status, headers);
  const error = await failureOf(createWebhookChannel({ url, secret: SECRET }).send(anEvent()));
  expect(error.failure).toEqual(failure);
  expect(requests).toHaveLength(1);
  expect(inspect(error)).not.toMatch(/127\.0\.0\.1|hidden-path|whsec/);
});

test("a receiver that is down is retried, and an unusable address is not", async () => {
  const { url, stop } = await startReceiver();
  stop();
  expect((await failureOf(createWebhookChannel({ url }).send(anEvent()))).failure.kind).toBe("retry");
  const error = await failureOf(createWebhookChannel({ url: "hidden-path" }).send(anEvent()));
  expect(error.failure.kind).toBe("permanent");
  expect(inspect(error)).not.toContain("hidden-path");
});

test("Retry-After may be a date, nonsense or far away", () => {
  expect(retryAfterMs("Wed, 21 Oct 2015 07:28:00 GMT")).toBe(0);
  expect(retryAfterMs("soon")).toBe(30_000);
  expect(retryAfterMs("9999999")).toBe(3_600_000);
});

test("a damaged secret is explained without being repeated", () => {
  expect([SECRET, `${SECRET}\n`, SECRET.replace("=", ""), "plain"].map(checkWebhookSecret)).toEqual(
    Array(4).fill(undefined),
  );
  expect(checkWebhookSecret("")).toMatch(/empty/);
  expect(checkWebhookSecret("whsec_")).toMatch(/base64/);
  expect(checkWebhookSecret("whsec_not base64!")).not.toContain("not base64!");
});
