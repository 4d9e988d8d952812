import { createHash } from "node:crypto";
import type { EventChannel, EventType, OutboundEvent } from "./channel.ts";
import { postJson } from "./http.ts";
import { cardAsText, summaryLine } from "./plain.ts";

const EVENTS_URL = "https://events.pagerduty.com/v2/enqueue";
const LONGEST_KEY = 255;
const LONGEST_SUMMARY = 1024;
/** An event may have 512 KB, and JSON spends up to six bytes on a character. */
const LONGEST_DETAILS = 50_000;

const ACTIONS: Record<EventType, "trigger" | "acknowledge" | "resolve" | undefined> = {
  "incident.opened": "trigger",
  "incident.updated": "trigger",
  "monitor.errored": "trigger",
  "incident.acknowledged": "acknowledge",
  "incident.resolved": "resolve",
  "monitor.recovered": "resolve",
  notice: undefined,
};

const SEVERITIES = { critical: "critical", high: "error", medium: "warning", low: "info" } as const;

/** PagerDuty Events API v2. All events of one subject share an alert, so sending one twice pages once. */
export function createPagerDutyChannel({ routingKey, url }: { routingKey: string; url?: string }): EventChannel {
  return {
    async send(event) {
      const action = ACTIONS[event.type];
      if (!action) return;
      await postJson({
        service: "PagerDuty",
        url: url ?? EVENTS_URL,
        body: JSON.stringify({
          routing_key: routingKey,
          event_action: action,
          dedup_key: dedupKey(event.subject),
          ...(action === "trigger" && { client: "tablewatch", payload: payloadOf(event) }),
        }),
        fixes: { 400: "Check that the routing key is that of an Events API v2 integration." },
      });
    },
  };
}

function dedupKey(subject: string): string {
  return Buffer.byteLength(subject) <= LONGEST_KEY ? subject : createHash("sha256").update(subject).digest("hex");
}

function payloadOf({ card, origin, severity, at }: OutboundEvent): Record<string, unknown> {
  const details = cardAsText(card);
  return {
    summary: summaryLine(card, LONGEST_SUMMARY),
    source: origin.slice(0, LONGEST_KEY) || "tablewatch",
    severity: SEVERITIES[severity],
    timestamp: new Date(at).toISOString(),
    custom_details: {
      details: details.length > LONGEST_DETAILS ? `${details.slice(0, LONGEST_DETAILS)}… (shortened)` : details,
    },
  };
}
