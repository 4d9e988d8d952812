import type { Card } from "../blocks/card.ts";
import type { OutboundEvent } from "../channels/channel.ts";

/** What a message is about: `incident:ID`, `summary:ID`, `trouble:ID`, `monitor:ID` or `catchup:ID`. */
export type Subject = `${"incident" | "summary" | "trouble" | "monitor" | "catchup"}:${string}`;

export function splitSubject(subject: Subject): { kind: string; id: string } {
  const [kind = "", id = ""] = subject.split(/:(.*)/s);
  return { kind, id };
}

/** Something to look at again later. Whether it still applies is decided then. */
export interface Timer {
  kind: "timer";
  purpose: "remind" | "escalate" | "wake" | "digest";
  subject: Subject;
}

export type Job =
  /** Brings a message up to date, posting it if need be. It renders when it is sent. */
  | { kind: "sync"; messageId: string; first?: boolean; threadRef?: string }
  /** Posts in a message's thread, in a given thread, or with neither in the channel. */
  | { kind: "post"; card: Card; messageId?: string; threadRef?: string; broadcast?: boolean }
  | { kind: "event"; event: Omit<OutboundEvent, "deliveryId"> }
  | Timer;

export const LONGEST_BACKOFF_MS = 5 * 60_000;

/** The destination of timers. */
export const TIMERS = "timer";

export interface Delivery {
  id: string;
  /** `slack:…`, `teams:…`, or `webhook:`, `email:` or `pagerduty:` with a channel's name, never its address. */
  destination: string;
  thread: string;
  job: Job;
  origin: string | null;
  monitorId: string | null;
  createdAt: number;
  dueAt: number;
  attempts: number;
  unclearSince: number | null;
  error: string | null;
}

export interface Message {
  id: string;
  subject: Subject;
  destination: string;
  ref: string | null;
  revision: number;
  shownRevision: number;
}

export function splitDestination(destination: string): { platform: string; address: string } {
  const [platform = "", address = ""] = destination.split(/:(.*)/s);
  return { platform, address };
}

export function isChat(destination: string): boolean {
  return /^(slack|teams):/.test(destination);
}
