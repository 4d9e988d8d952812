import { unescape } from "node:querystring";
import { Webhook } from "standardwebhooks";
import { webhookKey } from "../config/webhook-secret.ts";
import type { EventChannel } from "./channel.ts";
import { postJson } from "./http.ts";

/** Sends Standard Webhooks requests, signed if there is a secret. The secret has passed `checkWebhookSecret`. */
export function createWebhookChannel({ url, secret }: { url: string; secret?: string }): EventChannel {
  const signer = secret === undefined ? undefined : new Webhook(webhookKey(secret), { format: "raw" });
  const target = withoutCredentials(url);
  return {
    async send({ deliveryId, type, at, data }) {
      // A dot separates the parts of what is signed, so the specification forbids it in an id.
      const id = encodeURIComponent(deliveryId).replaceAll(".", "%2E");
      const body = JSON.stringify({ type, timestamp: new Date(at).toISOString(), data });
      const sentAt = new Date();
      await postJson({
        service: "The webhook",
        url: target.url,
        body,
        headers: {
          ...target.headers,
          "webhook-id": id,
          "webhook-timestamp": String(Math.floor(sentAt.getTime() / 1000)),
          ...(signer && { "webhook-signature": signer.sign(id, sentAt, body) }),
        },
        fixes: { 410: "The receiver has retired this address: replace or remove the channel." },
      });
    },
  };
}

/** `fetch` refuses `user:password@` in a URL, so they move to a header. */
function withoutCredentials(url: string): { url: string; headers?: Record<string, string> } {
  const parsed = URL.parse(url);
  if (!parsed?.username && !parsed?.password) return { url };
  const credentials = Buffer.from(unescape(`${parsed.username}:${parsed.password}`)).toString("base64");
  parsed.username = parsed.password = "";
  return { url: parsed.href, headers: { authorization: `Basic ${credentials}` } };
}
