import { randomUUID } from "node:crypto";
import type { App } from "../app.ts";
import type { Card } from "../blocks/card.ts";
import type { OutboundEvent } from "../channels/channel.ts";
import type { Config } from "../config/config.ts";
import { groupBy } from "../lists.ts";
import { addDeliveries, messagesAbout, saveMessages } from "../store/outbox.ts";
import type { Db } from "../store/store.ts";
import { isChat, TIMERS, type Delivery, type Job, type Message, type Subject, type Timer } from "./job.ts";

export type Event = Omit<OutboundEvent, "deliveryId" | "subject">;

/** A place to answer in: a thread, or without one the conversation itself. */
export interface Thread {
  destination: string;
  threadRef?: string;
}

export interface News {
  /** For chat threads. */
  reply?: Card;
  /** Shows the reply in the channel too. */
  broadcast?: boolean;
  /** For webhooks, mail and PagerDuty. */
  event?: Event;
  /** Whose owner to tell if it cannot be delivered. */
  monitorId?: string;
  /** Only these destinations get the reply and the event; every copy is still brought up to date. */
  to?: readonly string[];
}

/** Collects what one transaction has to say, and stores it as messages and deliveries in a few statements. */
export class Outgoing {
  readonly #steps: (() => void)[] = [];
  readonly #subjects = new Set<Subject>();
  readonly #changed = new Set<Message>();
  readonly #deliveries: Delivery[] = [];
  readonly #now: number;
  readonly #origin: string | null;
  #messages = new Map<string, Message[]>();

  constructor(now: number, origin?: string) {
    this.#now = now;
    this.#origin = origin ?? null;
  }

  #queue(destination: string, thread: string, job: Job, monitorId?: string, overrides?: Partial<Delivery>): void {
    const times = { createdAt: this.#now, dueAt: this.#now, attempts: 0, unclearSince: null, error: null };
    const about = { origin: this.#origin, monitorId: monitorId ?? null };
    this.#deliveries.push({ id: randomUUID(), destination, thread, job, ...about, ...times, ...overrides });
  }

  #about(subject: Subject, step: (messages: Message[]) => void): void {
    this.#subjects.add(subject);
    this.#steps.push(() => {
      const messages = this.#messages.get(subject) ?? [];
      this.#messages.set(subject, messages);
      step(messages);
    });
  }

  #tell(message: Message, { reply, broadcast, event, monitorId }: News, first?: { threadRef?: string }): void {
    const { id: messageId, destination, subject } = message;
    if (!isChat(destination)) {
      if (first) this.#changed.add(message);
      // A webhook hears of one monitor in order from one incident to the next; a pager's alert must end after it began.
      const thread = destination.startsWith("webhook:") ? (monitorId ?? subject) : subject;
      if (event) this.#queue(destination, thread, { kind: "event", event: { ...event, subject } }, monitorId);
      return;
    }
    if (!this.#changed.has(message)) {
      message.revision++;
      this.#changed.add(message);
      if (first) this.#queue(destination, messageId, { kind: "sync", messageId, first: true, ...first }, monitorId);
      // A first post goes out without its chart, which must never delay it; this second pass adds it.
      this.#queue(destination, messageId, { kind: "sync", messageId }, monitorId);
    }
    if (reply) this.#queue(destination, messageId, { kind: "post", card: reply, messageId, broadcast }, monitorId);
  }

  /** Makes a subject known at each destination that does not know it yet, with this news. */
  announce(subject: Subject, destinations: readonly string[], news: News = {}, threadRef?: string): void {
    this.#about(subject, (messages) => {
      for (const destination of new Set(destinations)) {
        if (messages.some((message) => message.destination === destination)) continue;
        const message = { id: randomUUID(), subject, destination, ref: null, revision: 0, shownRevision: 0 };
        messages.push(message);
        this.#tell(message, news, { threadRef });
      }
    });
  }

  showIn(subject: Subject, { destination, threadRef }: Thread): void {
    this.announce(subject, [destination], {}, threadRef);
  }

  /** Brings every copy of a subject up to date, and passes the news to everyone who knows of it. */
  update(subject: Subject, news: News = {}): void {
    this.#about(subject, (messages) => {
      for (const message of messages) {
        this.#tell(message, (news.to?.includes(message.destination) ?? true) ? news : { monitorId: news.monitorId });
      }
    });
  }

  /** Hands one subject's chat messages to another, which then speaks through them. */
  move(from: Subject, to: Subject): void {
    const moved: Message[] = [];
    this.#about(from, (messages) => {
      moved.push(...messages.filter(({ destination }) => isChat(destination)));
      this.#messages.set(
        from,
        messages.filter((message) => !moved.includes(message)),
      );
    });
    this.#about(to, (messages) => messages.push(...moved.map((message) => Object.assign(message, { subject: to }))));
  }

  /** A message that is never updated. */
  post({ destination, threadRef }: Thread, card: Card, monitorId?: string): void {
    this.#queue(destination, threadRef ?? randomUUID(), { kind: "post", card, threadRef }, monitorId);
  }

  /** An event that nothing will follow. */
  emit(destination: string, subject: string, event: Event, monitorId?: string): void {
    this.#queue(destination, monitorId ?? subject, { kind: "event", event: { ...event, subject } }, monitorId);
  }

  /** Setting the same timer twice sets it once. */
  setTimer(purpose: Timer["purpose"], subject: Subject, dueAt: number): void {
    const id = `${purpose} ${subject} ${dueAt}`;
    this.#queue(TIMERS, id, { kind: "timer", purpose, subject }, undefined, { id, dueAt });
  }

  /** Gives whether anything was queued. */
  async flush(db: Db): Promise<boolean> {
    this.#messages = groupBy(await messagesAbout(db, [...this.#subjects]), ({ subject }) => subject);
    for (const step of this.#steps) step();
    await saveMessages(db, [...this.#changed]);
    await addDeliveries(db, this.#deliveries);
    return this.#deliveries.length > 0;
  }
}

export interface Transaction {
  db: Db;
  config: Config;
  outgoing: Outgoing;
  /** The time that the change is recorded as. */
  at: number;
}

/** A change to the store and everything that it has to say, committed together. */
export async function transact<Result>(
  app: App,
  { at, origin }: { at?: number; origin?: string },
  work: (transaction: Transaction) => Promise<Result>,
): Promise<Result> {
  const { result, queued } = await app.store.write(async (db) => {
    const now = app.now();
    const outgoing = new Outgoing(now, origin);
    const result = await work({ db, config: app.config, outgoing, at: at ?? now });
    return { result, queued: await outgoing.flush(db) };
  });
  if (queued) app.events.emit("queued");
  return result;
}
