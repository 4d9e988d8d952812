const ENCODED_SECRET_PREFIX = "whsec_";

/** What is wrong with a webhook secret, without repeating it; undefined if nothing is. */
export function checkWebhookSecret(secret: string): string | undefined {
  if (secret.trim() === "") return "The webhook secret is empty. Set it, or leave it out to send unsigned requests.";
  if (!secret.startsWith(ENCODED_SECRET_PREFIX)) return undefined;
  const encoded = secret.trim().slice(ENCODED_SECRET_PREFIX.length);
  const unpadded = (text: string): string => text.replace(/=+$/, "");
  if (unpadded(encoded) !== "" && unpadded(Buffer.from(encoded, "base64").toString("base64")) === unpadded(encoded)) {
    return undefined;
  }
  return `A webhook secret that starts with ${ENCODED_SECRET_PREFIX} must continue in base64. Copy it again from the receiver.`;
}

/** The signing key: base64 after `whsec_`, and otherwise the secret's own UTF-8 bytes. */
export function webhookKey(secret: string): Uint8Array {
  return secret.startsWith(ENCODED_SECRET_PREFIX)
    ? Buffer.from(secret.slice(ENCODED_SECRET_PREFIX.length), "base64")
    : Buffer.from(secret);
}
