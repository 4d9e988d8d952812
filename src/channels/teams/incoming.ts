import { decode } from "html-entities";
import * as z from "zod";

/** Teams sends null for some of what it leaves out. */
const maybe = <T extends z.ZodType>(schema: T) => schema.nullish().transform((value) => value ?? undefined);

const maybeText = maybe(z.string());
const Named = z.object({ id: z.string(), name: maybeText });
const Account = Named.extend({ aadObjectId: maybeText });
const Entity = z.object({ type: z.string(), text: maybeText, mentioned: maybe(Account), timezone: maybeText });

/** The parts of an activity that the bot reads. */
export const Incoming = z.object({
  type: z.string(),
  id: maybeText,
  // The SDK checks the tokens of other channels, and of activities with no service URL, less strictly.
  channelId: z.literal("msteams"),
  serviceUrl: z.url(),
  from: Account,
  recipient: Account,
  conversation: z.object({ id: z.string(), conversationType: maybeText, tenantId: maybeText }),
  channelData: maybe(
    z.object({ tenant: maybe(Named), team: maybe(Named), channel: maybe(Named), eventType: maybeText }),
  ),
  entities: maybe(z.array(Entity)),
  membersAdded: maybe(z.array(Account)),
  localTimezone: maybeText,
  replyToId: maybeText,
  action: maybeText,
  name: maybeText,
  text: maybeText,
  value: z.unknown().optional(),
});

export type Incoming = z.infer<typeof Incoming>;

export function isFromTenant({ channelData, conversation }: Incoming, tenantId: string): boolean {
  const claimed = [channelData?.tenant?.id, conversation.tenantId].filter((id) => id !== undefined);
  return claimed.length > 0 && claimed.every((id) => id.toLowerCase() === tenantId);
}

/** A mention of the bot, or anything in its personal chat. Answering another bot (`28:…`) could go on for ever. */
export function isCommand({ from, entities = [], recipient, conversation }: Incoming): boolean {
  const mentioned = entities.some((entity) => entity.mentioned?.id === recipient.id);
  return !from.id.startsWith("28:") && (mentioned || conversation.conversationType === "personal");
}

/** A command as it was typed, with people and channels as `teams:<object id>` and `teams:19:…`. */
export async function commandText(
  { text = "", entities = [], recipient }: Incoming,
  objectIdOf: (userId: string) => Promise<string | undefined>,
): Promise<string> {
  let typed = text;
  for (const { mentioned, text: markup } of entities) {
    if (!mentioned || !markup) continue;
    const { id, aadObjectId } = mentioned;
    const address = id.startsWith("29:") ? (aadObjectId ?? (await objectIdOf(id))) : id.startsWith("19:") && id;
    if (id === recipient.id) typed = typed.replace(markup, " ");
    else if (address) typed = typed.replace(markup, () => `teams:${address}`);
  }
  return decode(typed.replace(/<\/?at>/g, ""), { scope: "strict" })
    .replaceAll("\u00a0", " ")
    .trim();
}
