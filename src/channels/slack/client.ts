import { LogLevel, WebAPIPlatformError, WebClient } from "@slack/web-api";
import type { Logger as SlackLogger, WebClientOptions } from "@slack/web-api";
import type { Logger } from "pino";
import { REQUEST_TIMEOUT_MS } from "../http.ts";
import type { SlackSettings } from "./settings.ts";

/** The SDK's debug lines hold whole payloads, response addresses included, so they are dropped. */
export function sdkLogger(log: Logger): SlackLogger {
  const ignore = (): void => undefined;
  const write = (level: "debug" | "warn") => (message: unknown) => log[level]({ sdk: "slack" }, String(message));
  return {
    debug: ignore,
    info: write("debug"),
    warn: write("warn"),
    error: write("warn"),
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.INFO,
  };
}

/** One attempt a call. The SDK's default is to retry for half an hour, which can post a message twice. */
export function clientOptions(settings: SlackSettings, log: Logger): WebClientOptions {
  return {
    slackApiUrl: settings.apiUrl,
    logger: sdkLogger(log),
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: REQUEST_TIMEOUT_MS,
  };
}

export function createClient(settings: SlackSettings, log: Logger, options?: WebClientOptions): WebClient {
  return new WebClient(settings.botToken, { ...clientOptions(settings, log), ...options });
}

/** Slack's name for a refusal, such as `not_in_channel`; undefined for any other failure. */
export function refusalOf(error: unknown): string | undefined {
  return error instanceof WebAPIPlatformError ? error.data.error : undefined;
}
