import { isDeepStrictEqual } from "node:util";
import type { ConversationsHistoryResponse, WebClient } from "@slack/web-api";
import type { Logger } from "pino";
import type { Card } from "../../blocks/card.ts";
import { permanent } from "../channel.ts";
import type { ChatChannel, Post } from "../channel.ts";
import { within } from "../work.ts";
import { createClient, refusalOf } from "./client.ts";
import { Directory } from "./directory.ts";
import type { Conversation } from "./directory.ts";
import { fixes, missingScopes, toSendError } from "./failures.ts";
import { fromRef, isUserId, toRef } from "./ids.ts";
import { Images } from "./images.ts";
import { renderMessage } from "./render/message.ts";
import { botScopes } from "./scopes.ts";
import type { SlackSettings } from "./settings.ts";

// With a dot in the type, Slack would drop the metadata and only warn.
const deliveryEvent = "tablewatch_delivery";
const clockSkewMs = 5 * 60_000;
const optionalLookUpMs = 1000;
const sharedFix =
  "The Slack channel is shared with another organisation. To send alerts there, list it under channels in tablewatch.yml.";

export function createSlackChannel(settings: SlackSettings, log: Logger): ChatChannel {
  return new SlackChannel(settings, log);
}

class SlackChannel implements ChatChannel {
  readonly spacingMs = 1000;
  readonly #client: WebClient;
  readonly #directory: Directory;
  readonly #images: Images;
  readonly #log: Logger;
  readonly #listed: Set<string>;

  constructor(settings: SlackSettings, log: Logger) {
    this.#client = createClient(settings, log);
    this.#directory = new Directory(this.#client);
    this.#images = new Images(this.#client, log);
    this.#log = log;
    this.#listed = new Set(settings.sharedChannels.map((address) => address.toLowerCase()));
  }

  async post(post: Post): Promise<string> {
    const thread = post.threadRef === undefined ? undefined : fromRef(post.threadRef);
    let channel = thread?.channel ?? post.address;
    try {
      if (!this.#needsNoCheck(post.address)) channel = await this.#checked(channel);
      const earlier = await this.#findEarlier(post, channel, thread?.ts);
      if (earlier) return earlier;
    } catch (error) {
      throw toSendError(error, "look-up");
    }

    const placing = thread && { thread_ts: thread.ts, reply_broadcast: post.broadcast ?? false };
    try {
      const posted = await this.#images.show(post.card.blocks, (files) =>
        this.#client.chat.postMessage({
          channel,
          ...renderMessage(post.card, { files, mentionsPing: true }),
          ...(placing as object),
          metadata: { event_type: deliveryEvent, event_payload: { delivery_id: post.deliveryId } },
          parse: "none",
          unfurl_links: false,
          unfurl_media: false,
        }),
      );
      return toRef({ channel: posted.channel ?? channel, ts: posted.ts ?? "" });
    } catch (error) {
      throw toSendError(error, "write");
    }
  }

  async update(ref: string, card: Card): Promise<void> {
    const message = fromRef(ref);
    if (!this.#needsNoCheck(message.channel)) {
      // The channel passed when the message was posted: only news that it has been shared since stops an edit.
      const lookUp = this.#directory.conversation(message.channel).catch(() => undefined);
      const conversation = await within(optionalLookUpMs, lookUp);
      if (conversation && this.#isBarred(conversation)) throw permanent(sharedFix);
    }
    try {
      await this.#images.show(card.blocks, (files) =>
        this.#client.chat.update({ ...message, ...renderMessage(card, { files }), parse: "none" }),
      );
    } catch (error) {
      throw toSendError(error, "write");
    }
  }

  async diagnose(address: string): Promise<string | undefined> {
    try {
      const granted = (await this.#client.auth.test()).response_metadata?.scopes;
      const missing = botScopes.filter((scope) => granted && !granted.includes(scope));
      if (missing.length > 0) return missingScopes(missing.join(", "));
      if (isUserId(address)) {
        return (await this.#client.users.info({ user: address })).user?.deleted ? fixes.user_disabled : undefined;
      }
      const conversation = await this.#directory.conversation(address, { forceRefresh: true });
      if (!conversation) return fixes.channel_not_found;
      if (conversation.isArchived) return fixes.is_archived;
      if (!conversation.isMember) return fixes.not_in_channel;
      return this.#isBarred(conversation) ? sharedFix : undefined;
    } catch (error) {
      return toSendError(error, "look-up").message;
    }
  }

  #needsNoCheck(address: string): boolean {
    return this.#listed.has(address.toLowerCase()) || isUserId(address) || address.startsWith("D");
  }

  #isBarred({ id, name, isShared }: Conversation): boolean {
    return isShared && !this.#listed.has(id.toLowerCase()) && !this.#listed.has(`#${name}`);
  }

  /** The channel's id, if alerts may go there. */
  async #checked(address: string): Promise<string> {
    const conversation = await this.#directory.conversation(address);
    if (!conversation) throw permanent(fixes.channel_not_found);
    if (this.#isBarred(conversation)) throw permanent(sharedFix);
    return conversation.id;
  }

  /** The message that an unclear try left, if it left one. */
  async #findEarlier(post: Post, address: string, threadTs: string | undefined): Promise<string | undefined> {
    if (post.unclearSince === undefined) return undefined;
    const oldest = ((Math.min(post.unclearSince, Date.now()) - clockSkewMs) / 1000).toFixed(6);
    try {
      const channel = isUserId(address)
        ? (await this.#client.conversations.open({ users: address })).channel?.id
        : await this.#directory.channelId(address);
      if (!channel) return undefined;
      const method = threadTs ? "conversations.replies" : "conversations.history";
      for await (const page of this.#client.paginate(method, {
        channel,
        ts: threadTs,
        oldest,
        include_all_metadata: true,
      })) {
        const found = (page as ConversationsHistoryResponse).messages?.find(
          ({ metadata }) =>
            metadata?.event_type === deliveryEvent &&
            isDeepStrictEqual(metadata.event_payload, { delivery_id: post.deliveryId }),
        );
        if (found?.ts) return toRef({ channel, ts: found.ts });
      }
    } catch (error) {
      if (refusalOf(error) !== "missing_scope") throw error;
      // An alert that arrives twice is better than one that never does.
      this.#log.warn(toSendError(error, "look-up").message);
    }
    return undefined;
  }
}
