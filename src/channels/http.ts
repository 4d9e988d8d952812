import { permanent, SendError } from "./channel.ts";

export const REQUEST_TIMEOUT_MS = 15_000;
const DEFAULT_RETRY_AFTER_MS = 30_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;

/** Failures that come before any byte of a request has left. */
export const NEVER_SENT =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|TLS|SSL|VERIFY/;

/** `Retry-After` is seconds or a date. It is capped, so that one wrong header cannot silence a destination for days. */
export function retryAfterMs(header: string | null | undefined): number {
  if (!header) return DEFAULT_RETRY_AFTER_MS;
  const waitMs = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isNaN(waitMs) ? DEFAULT_RETRY_AFTER_MS : Math.min(Math.max(waitMs, 0), LONGEST_RETRY_AFTER_MS);
}

/** A request that got no answer. Only the code is kept: a network error's own message names the address. */
export function unanswered(service: string, code: string | undefined): SendError {
  if (code !== undefined && NEVER_SENT.test(code)) {
    return new SendError(`${service} could not be reached (${code}). Check its address and the network.`, {
      kind: "retry",
    });
  }
  return new SendError(`${service} did not answer (${code ?? "timed out"}).`, { kind: "unclear" });
}

/** An answer other than 2xx that is worth another try. */
export function refused(service: string, status: number, retryAfter: string | null | undefined): SendError {
  if (status === 429 || retryAfter) {
    return new SendError(`${service} asked for a pause (HTTP ${status}).`, {
      kind: "throttled",
      retryAfterMs: retryAfterMs(retryAfter),
    });
  }
  const fix = status >= 300 && status < 400 ? " Redirects are not followed: configure the final address." : "";
  return new SendError(`${service} answered HTTP ${status}.${fix}`, { kind: status >= 500 ? "unclear" : "retry" });
}

interface JsonPost {
  /** How errors name the receiver. */
  service: string;
  url: string;
  body: string;
  headers?: Record<string, string>;
  /** The statuses that no further try can change, each with its fix. */
  fixes: Record<number, string>;
}

/** One attempt. Resolves on 2xx, and rejects only with a `SendError`. */
export async function postJson({ service, url, body, headers, fixes }: JsonPost): Promise<void> {
  let response: Response;
  try {
    response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "tablewatch", ...headers },
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } };
    if (name === "TimeoutError" || (cause?.code && URL.canParse(url))) throw unanswered(service, cause?.code);
    throw permanent(`${service} has an address that cannot be used. Check its URL and port.`);
  }
  // The status says it all, and a body may be endless.
  await response.body?.cancel().catch(() => undefined);
  if (response.ok) return;
  const fix = fixes[response.status];
  if (fix) throw permanent(`${service} answered HTTP ${response.status}. ${fix}`);
  throw refused(service, response.status, response.headers.get("retry-after"));
}
