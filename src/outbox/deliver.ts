import { splitDestination } from "../alerts/destinations.ts";
import type { Card } from "../blocks/card.ts";
import { SendError, type ChatChannel } from "../channels/channel.ts";
import type { Channel } from "../channels/registry.ts";
import type { ReadServices } from "../services.ts";
import { markShown, messageById, type Message } from "../store/messages.ts";
import { finishDelivery, keepForReplay, markAttempt, type Delivery, type Job } from "../store/outbox.ts";
import { mayHaveChart, renderMessage } from "./render.ts";

/** Whether the delivery made a new chat message, which is what the platforms pace. */
export type Posted = boolean;

interface Sending {
  app: ReadServices;
  chat: ChatChannel;
  delivery: Delivery;
  marking?: Promise<boolean>;
}

async function post(
  sending: Sending,
  id: string,
  card: Card,
  where: { threadRef?: string; broadcast?: boolean },
): Promise<string> {
  const { app, chat, delivery } = sending;
  // Written first: if this process dies before it hears back, the next must look for the message before posting.
  if (
    delivery.unclearSince === null &&
    !(await (sending.marking ??= markAttempt(app.store.db, delivery.id, app.now())))
  )
    throw new SendError("Another process was sending it at the same time.", { kind: "unclear" });
  const { address } = splitDestination(delivery.destination);
  return chat.post({ address, card, deliveryId: id, ...where, unclearSince: delivery.unclearSince ?? undefined });
}

/** Posts a message that is not there yet, and gives its reference. */
async function postMessage(sending: Sending, message: Message, threadRef?: string): Promise<string | undefined> {
  const { app } = sending;
  const card = await renderMessage(app, message, false);
  if (!card) return undefined;
  const ref = await post(sending, message.id, card, { threadRef });
  // What an earlier, unclear try posted may be out of date.
  const complete = !mayHaveChart(message) && sending.delivery.unclearSince === null;
  await app.store.write((db) => markShown(db, message.id, ref, complete ? message.revision : 0));
  return ref;
}

async function sync(sending: Sending, message: Message, threadRef?: string): Promise<Posted> {
  const { app, chat } = sending;
  if (message.ref === null) return (await postMessage(sending, message, threadRef)) !== undefined;
  const { id, ref, revision } = message;
  if (message.shownRevision >= revision) return false;
  const card = await renderMessage(app, message, true);
  if (card) await chat.update(ref, card);
  await app.store.write((db) => markShown(db, id, ref, revision));
  return false;
}

async function deliverToChat(sending: Sending, job: Extract<Job, { kind: "sync" | "post" }>): Promise<Posted> {
  const { app, delivery } = sending;
  const attempt = async (message: Message | undefined, threadRef: string | undefined): Promise<Posted> => {
    if (job.kind === "sync") return message ? sync(sending, message, threadRef) : false;
    const root = message ? (message.ref ?? (await postMessage(sending, message))) : threadRef;
    await post(sending, delivery.id, job.card, { threadRef: root, broadcast: job.broadcast });
    return true;
  };
  const message = job.messageId ? await messageById(app.store.db, job.messageId) : undefined;
  try {
    return await attempt(message, job.threadRef);
  } catch (error) {
    if (!(error instanceof SendError && error.failure.kind === "message_gone")) throw error;
    // Someone deleted the message, but its news still has to be seen.
    return attempt(message && { ...message, ref: null }, undefined);
  }
}

/** One attempt. It rejects with a `SendError` when the far side is at fault. */
export async function deliver(app: ReadServices, channel: Channel, delivery: Delivery): Promise<Posted> {
  const { job, id } = delivery;
  let posted = false;
  if (job.kind === "event") await channel.event?.send({ ...job.event, deliveryId: id });
  else if (channel.chat) posted = await deliverToChat({ app, chat: channel.chat, delivery }, job);
  if (job.kind !== "event" || !(await keepForReplay(app.store.db, delivery))) await finishDelivery(app.store.db, id);
  return posted;
}
