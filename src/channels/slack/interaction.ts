import type { WebClient } from "@slack/web-api";
import type { Logger } from "pino";
import type { Actor, ChatHandler, Interaction } from "../interaction.ts";
import type { Card } from "../../blocks/card.ts";
import type { Form } from "../../blocks/form.ts";
import { messageOf, UserError } from "../../errors.ts";
import { REQUEST_TIMEOUT_MS } from "../http.ts";
import type { Directory } from "./directory.ts";
import { toRef } from "./ids.ts";
import type { Images } from "./images.ts";
import { renderMessage } from "./render/message.ts";
import { inputsOf, renderCardDialog, withBanner } from "./render/modal.ts";
import type { Origin } from "./render/modal.ts";
import type { OpenView, Views } from "./views.ts";

export interface Services {
  client: WebClient;
  handler: ChatHandler;
  directory: Directory;
  images: Images;
  views: Views;
  log: Logger;
}

export interface Request {
  id: string;
  userId: string;
  origin: Origin;
  /** The press that makes this request again. */
  repeat: { action: string; target: string };
  triggerId?: string;
  responseUrl?: string;
  /** What the button that was pressed is on. A message that everyone sees is never replaced by an answer. */
  surface?: { kind: "answer" } | { kind: "home" } | { kind: "modal"; view: OpenView };
}

/** Never falls back on a guess: when Slack cannot say who is asking, the request fails. */
export async function lookUpActor({ directory, log }: Services, userId: string): Promise<Actor> {
  try {
    return await directory.actor(userId);
  } catch (error) {
    log.warn({ reason: messageOf(error) }, "Slack could not say who is asking");
    throw new UserError("Slack could not confirm who you are, so nothing was done. Try again in a moment.");
  }
}

export function sentence(text: string): Card {
  return { summary: text, blocks: [{ kind: "text", line: text }] };
}

export class SlackInteraction implements Interaction {
  readonly requestId: string;
  readonly destination: string | undefined;
  readonly threadRef: string | undefined;
  /** Whether the person has been told anything yet. */
  answered = false;
  readonly #services: Services;
  readonly #request: Request;

  constructor(services: Services, request: Request) {
    const { channel, threadTs } = request.origin;
    this.requestId = `slack:${request.id}`;
    this.destination = channel && `slack:${channel}`;
    this.threadRef = channel && threadTs && toRef({ channel, ts: threadTs });
    this.#services = services;
    this.#request = request;
  }

  readonly actor = (): Promise<Actor> => lookUpActor(this.#services, this.#request.userId);
  readonly tell = (card: Card): Promise<void> => this.#answer(card, false);
  readonly retell = (card: Card): Promise<void> => this.#answer(card, true);

  readonly openDialog = async (load: () => Promise<Form>): Promise<void> => {
    const { triggerId, surface, origin, repeat } = this.#request;
    const over = surface?.kind === "modal" ? surface.view : undefined;
    if (triggerId && (await this.#services.views.open(triggerId, over, origin, load))) return;
    // A button's value holds 2,000 characters.
    if (JSON.stringify(repeat).length > 1900) return this.tell(sentence("This needs a dialog: use /monitor for it."));
    const line = triggerId ? "Slack did not open the dialog." : "This needs a dialog, which a mention cannot open.";
    const button = { ...repeat, label: "Open", style: "primary" as const };
    await this.tell({ summary: line, blocks: [{ kind: "text", line, button }] });
  };

  /** Tries each way of reaching the person in turn, and never rejects. */
  async #answer(card: Card, replace: boolean): Promise<void> {
    this.answered = true;
    const ways = [this.#inView, this.#byResponseUrl, this.#inChannel, this.#directly];
    for (const way of ways) {
      try {
        if (await way(card, replace)) return;
      } catch (error) {
        this.#services.log.warn({ reason: messageOf(error) }, "Slack did not take an answer");
      }
    }
  }

  readonly #inView = async (card: Card, replace: boolean): Promise<boolean> => {
    const { handler, images, views } = this.#services;
    const { surface, userId, origin } = this.#request;
    if (surface?.kind === "home") {
      await views.publishHome(userId, await handler.home(await this.actor()), card);
      return true;
    }
    if (surface?.kind !== "modal") return false;
    const view = views.latest(surface.view);
    const replaces = replace && inputsOf(view.blocks).length === 0;
    const draw = replaces ? renderCardDialog : withBanner;
    const isShown = await images.show(card.blocks, (files) => views.update(view.id, draw(view, card, { files })));
    // A banner goes when the dialog is closed, so the answer is also left in the conversation.
    return isShown && (replaces || !origin.channel);
  };

  /** Works where the bot is no member, but only five times, and a private answer cannot be put in a thread. */
  readonly #byResponseUrl = async (card: Card, replace: boolean): Promise<boolean> => {
    const { responseUrl, surface, origin } = this.#request;
    const replace_original = replace && surface?.kind === "answer";
    if (!responseUrl || (origin.inThread && !replace_original)) return false;
    await this.#send(card, async (message) => {
      const response = await fetch(responseUrl, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ ...message, response_type: "ephemeral", replace_original }),
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      const reply = await response.text();
      if (!response.ok) throw new Error(`HTTP ${response.status} ${reply.slice(0, 100)}`);
    });
    return true;
  };

  readonly #inChannel = async (card: Card): Promise<boolean> => {
    const { origin, userId: user } = this.#request;
    const { channel } = origin;
    if (!channel) return false;
    await this.#send(card, (message) => this.#services.client.chat.postEphemeral({ ...message, channel, user }));
    return true;
  };

  readonly #directly = async (card: Card): Promise<boolean> => {
    const channel = this.#request.userId;
    await this.#send(card, ({ thread_ts, ...message }) =>
      this.#services.client.chat.postMessage({ ...message, channel }),
    );
    return true;
  };

  async #send(
    card: Card,
    send: (message: ReturnType<typeof renderMessage> & { parse: "none"; thread_ts?: string }) => Promise<unknown>,
  ): Promise<void> {
    const { threadTs, inThread } = this.#request.origin;
    await this.#services.images.show(card.blocks, (files) =>
      send({ ...renderMessage(card, { files, threadTs }), parse: "none", thread_ts: inThread ? threadTs : undefined }),
    );
  }
}
