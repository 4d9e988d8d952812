import { createHash } from "node:crypto";
import type { PlainTextOption } from "@slack/web-api";
import { clip } from "../../../blocks/card.ts";
import type { Choice } from "../../../blocks/form.ts";
import { plain } from "./text.ts";

const limit = 75;
const digestLength = 16;

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, digestLength);
}

function tail(text: string, length: number): string {
  return text.slice(-length).replace(/^[\udc00-\udfff]/, "");
}

/** `=` and the value if that fits an option; otherwise `#`, a digest to know it by and its end to search for. */
export function toToken(value: string): string {
  return value.length < limit ? `=${value}` : `#${digest(value)}${tail(value, limit - digestLength - 1)}`;
}

/** Undefined if the value was too long to be carried. */
export function fromToken(token: string): string | undefined {
  return token.startsWith("=") ? token.slice(1) : undefined;
}

/** Searches that should find a long value again: its end, and the start of its label. */
export function searchesFor(option: PlainTextOption): string[] {
  return [(option.value ?? "").slice(digestLength + 1), option.text.text.split("…")[0] ?? ""];
}

/** Long names differ at either end, so it is the middle of a label that goes. */
export function toOption({ value, label }: Choice): PlainTextOption {
  const text = label.length > limit ? clip(label, 38) + tail(label, 37) : label;
  return { text: plain(text, limit), value: toToken(value) };
}

export function toOptions(choices: readonly Choice[]): PlainTextOption[] {
  return [...new Map(choices.map((choice) => [choice.value, choice])).values()].slice(0, 100).map(toOption);
}
