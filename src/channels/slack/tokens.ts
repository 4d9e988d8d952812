import type { Logger } from "pino";
import { createClient, refusalOf } from "./client.ts";
import { scopeProblem, toSendError } from "./failures.ts";
import type { SlackSettings } from "./settings.ts";

/** The workspace that the bot's token belongs to, or what is wrong with the token. */
export async function checkBotToken(
  settings: SlackSettings,
  log: Logger,
): Promise<{ workspace?: string; problem?: string }> {
  try {
    const { team, response_metadata: metadata } = await createClient(settings, log).auth.test();
    return { workspace: team, problem: scopeProblem(metadata?.scopes) };
  } catch (error) {
    return { problem: toSendError(error, "look-up").message };
  }
}

/** Asks for a Socket Mode address and leaves it unused: a connection would take requests from a running bot. */
export async function appTokenProblem(
  settings: SlackSettings,
  token: string,
  log: Logger,
): Promise<string | undefined> {
  try {
    await createClient({ ...settings, botToken: token }, log).apps.connections.open();
    return undefined;
  } catch (error) {
    const { failure, message } = toSendError(error, "look-up");
    return failure.kind === "permanent"
      ? `Slack does not accept SLACK_APP_TOKEN (${refusalOf(error)}). Under Basic Information, generate an app-level token with the scope connections:write.`
      : message;
  }
}
