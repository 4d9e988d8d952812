import type { ConversationsInfoResponse, WebClient } from "@slack/web-api";
import { LRUCache } from "lru-cache";
import type { Actor } from "../interaction.ts";
import { refusalOf } from "./client.ts";

export type Conversation = NonNullable<ConversationsInfoResponse["channel"]>;

/** Cached look-ups of people and channels. Callers share one request, and a failure is never remembered. */
export class Directory {
  readonly #client: WebClient;
  readonly #actors = new LRUCache<string, Actor>({ max: 5000, ttl: 60_000, fetchMethod: (id) => this.#findActor(id) });
  readonly #conversations = new LRUCache<string, Conversation>({
    max: 5000,
    ttl: 60_000,
    ignoreFetchAbort: true,
    fetchMethod: async (channel) => (await this.#client.conversations.info({ channel })).channel ?? {},
  });
  readonly #idsByName = new LRUCache<string, string>({ max: 5000, ttl: 3_600_000 });
  #teamId: string | undefined;

  constructor(client: WebClient) {
    this.#client = client;
  }

  /** Rejects if Slack cannot say who this is. */
  actor(userId: string): Promise<Actor> {
    return this.#actors.forceFetch(userId);
  }

  /** The channel with this id or `#name`; undefined if the bot can see none of that name. */
  async conversation(address: string, options?: { forceRefresh: boolean }): Promise<Conversation | undefined> {
    const id = await this.channelId(address);
    return id === undefined ? undefined : this.#conversations.forceFetch(id, options);
  }

  async channelId(address: string): Promise<string | undefined> {
    if (!address.startsWith("#")) return address;
    const name = address.toLowerCase();
    if (this.#idsByName.has(name)) return this.#idsByName.get(name);
    // Only the bot's own channels: it can post nowhere else, and a workspace may have tens of thousands.
    const query = { types: "public_channel,private_channel", limit: 999 };
    for await (const page of this.#client.paginate("users.conversations", query)) {
      for (const channel of (page as { channels?: Conversation[] }).channels ?? []) {
        this.#idsByName.set(`#${channel.name}`, channel.id);
      }
    }
    return this.#idsByName.get(name);
  }

  async #findActor(userId: string): Promise<Actor> {
    const id = `slack:${userId}`;
    const [teamId, found] = await Promise.all([
      this.#teamId ?? this.#client.auth.test().then((auth) => (this.#teamId = auth.team_id)),
      this.#client.users.info({ user: userId }).catch((error: unknown) => {
        if (refusalOf(error) === "user_not_found" || refusalOf(error) === "user_not_visible") return undefined;
        throw error;
      }),
    ]);
    const user = found?.user;
    if (!user) return { id, name: userId, standing: "outsider" };

    const isGuest = user.is_restricted || user.is_ultra_restricted;
    const isForeign = user.is_stranger || teamId === undefined || user.team_id !== teamId;
    const isOutsider = isGuest || isForeign || user.is_bot || user.deleted || userId === "USLACKBOT";
    return {
      id,
      name: user.profile?.display_name || user.real_name || user.name || userId,
      standing: isOutsider ? "outsider" : user.is_admin || user.is_owner ? "admin" : "member",
      timezone: user.tz,
    };
  }
}
