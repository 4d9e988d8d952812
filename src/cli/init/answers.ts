import * as z from "zod";
import { UserError } from "../../errors.ts";
import { person, zone } from "../../monitors/values.ts";
import { checkSourceUrl } from "../../sources/check-url.ts";

export const SOURCE = "warehouse";

export interface Answers {
  url: string;
  timezone?: string;
  channel?: string;
  editor?: string;
  botToken?: string;
  appToken?: string;
}

const text = z.string().trim();

/** Flags and prompts are read alike. No message repeats what was typed for a secret. */
export const READERS: Record<keyof Answers, z.ZodType<string>> = {
  // A URL is often pasted with the quotes that a shell needed.
  url: text
    .transform((typed) => typed.replace(/^(["'])(.*)\1$/, "$2"))
    .superRefine((url, context) => {
      const problem = checkSourceUrl(url);
      if (problem) context.addIssue(`${problem}.`);
    }),
  timezone: zone,
  channel: text.regex(
    /^(#?[\p{L}\p{N}_.-]{1,80}|19(:|%3[aA])\S+)$/u,
    "Use a Slack channel's id (C0123456789) or name (#data-alerts), or a Teams channel's id (19:…).",
  ),
  editor: person,
  botToken: text.regex(/^xoxb-\S+$/, "A bot token starts with xoxb-."),
  appToken: text.regex(/^xapp-\S+$/, "An app-level token starts with xapp-."),
};

export function readFlag(name: keyof Answers, typed: string | undefined): string | undefined {
  const { data, error } = READERS[name].optional().safeParse(typed);
  if (error) throw new UserError(`--${name}: ${error.issues[0]?.message}`);
  return data;
}

/** The config file. Values are written as JSON strings, which YAML reads as they are. */
export function configText({ timezone = "UTC", channel, editor }: Answers): string {
  const quoted = JSON.stringify;
  const platform = channel && /^19[:%]/.test(channel) ? "teams" : "slack";
  const unless = (given: string | undefined): string => (given ? "" : "# ");
  return `# Secrets stay in .env. "tablewatch doctor" checks this file.
sources:
  ${SOURCE}: { url: "\${WAREHOUSE_URL}" }

${unless(channel)}channels:
${unless(channel)}  alerts: { ${platform}: ${quoted(channel ?? "#data-alerts")} }

# Who may create and edit monitors. Without this list, Slack's admins may.
${unless(editor)}access: { editors: [${quoted(editor ?? "U0123456789")}] }

defaults:
  source: ${SOURCE}
  timezone: ${quoted(timezone)}
  ${unless(channel)}notify: [alerts]

# Monitors are made in chat with /monitor create, or listed in this file: see docs/monitors.md.
`;
}
