import { WebAPIHTTPError, WebAPIPlatformError, WebAPIRateLimitedError, WebAPIRequestError } from "@slack/web-api";
import { SendError, type SendFailure } from "../channel.ts";
import { NEVER_SENT } from "../http.ts";
import { botScopes } from "./scopes.ts";

const invite = "Type /invite @tablewatch in the channel.";
const badToken = "Slack does not accept SLACK_BOT_TOKEN. Copy the Bot User OAuth Token from the app's settings.";

export const fixes = {
  not_in_channel: `The bot is not in the Slack channel. ${invite}`,
  channel_not_found: `The Slack channel does not exist, or is private and the bot is not in it. ${invite}`,
  is_archived: "The Slack channel is archived. Unarchive it, or choose another channel.",
  user_not_found: "Slack does not know this person. Use the member id from their profile.",
  user_disabled: "This person's Slack account is deactivated. Choose someone else.",
  restricted_action: "The workspace does not let the bot post in the channel. Change its posting permissions.",
  invalid_auth: badToken,
  not_authed: badToken,
  token_revoked: badToken,
  token_expired: badToken,
  account_inactive: badToken,
  not_allowed_token_type: badToken,
};

function missingScopes(scopes: string): string {
  return `The Slack app lacks the scope ${scopes}. Update it from manifest.yml and reinstall it.`;
}

/** Undefined if the token has every scope that the bot needs, or if Slack did not say which it has. */
export function scopeProblem(granted: readonly string[] | undefined): string | undefined {
  const missing = botScopes.filter((scope) => granted && !granted.includes(scope));
  return missing.length > 0 ? missingScopes(missing.join(", ")) : undefined;
}

const gone = new Set(["message_not_found", "thread_not_found", "cannot_reply_to_message", "edit_window_closed"]);
const slackAtFault = new Set(["internal_error", "fatal_error", "service_unavailable", "request_timeout"]);
const throttles = new Set(["ratelimited", "rate_limited", "message_limit_exceeded"]);

/** A look-up that fails has delivered nothing, however it failed; a write may have. */
export function toSendError(error: unknown, during: "look-up" | "write"): SendError {
  if (error instanceof SendError) return error;
  const fail = (message: string, failure: SendFailure): SendError => new SendError(message, failure, { cause: error });
  const throttled = (seconds: number): SendError =>
    fail("Slack is limiting the rate of requests.", { kind: "throttled", retryAfterMs: seconds * 1000 });
  const doubt: SendFailure = { kind: during === "write" ? "unclear" : "retry" };

  if (error instanceof WebAPIRateLimitedError) return throttled(error.retryAfter);
  if (error instanceof WebAPIHTTPError) {
    return fail(`Slack answered with HTTP ${error.statusCode}.`, error.statusCode >= 500 ? doubt : { kind: "retry" });
  }
  if (error instanceof WebAPIRequestError) {
    const code = (error.original.cause as { code?: string } | undefined)?.code ?? "";
    if (NEVER_SENT.test(code)) return fail(`Slack cannot be reached (${code}).`, { kind: "retry" });
  }
  // The SDK reports a body that is not JSON, such as a proxy's error page, as if it were the name of a refusal.
  if (!(error instanceof WebAPIPlatformError) || !/^\w{1,80}$/.test(error.data.error)) {
    return fail("Slack gave no clear answer.", doubt);
  }

  const { error: code, needed } = error.data as { error: string; needed?: string };
  if (throttles.has(code)) return throttled(error.data.response_metadata?.retryAfter ?? 30);
  if (slackAtFault.has(code)) return fail(`Slack had a fault (${code}).`, doubt);
  if (gone.has(code)) return fail("The Slack message has been deleted or locked.", { kind: "message_gone" });
  if (code === "missing_scope") return fail(missingScopes(needed ?? "that this needs"), { kind: "permanent" });
  const fix = (fixes as Record<string, string | undefined>)[code] ?? "Slack refused the request.";
  return fail(`${fix} (${code})`, { kind: "permanent" });
}
