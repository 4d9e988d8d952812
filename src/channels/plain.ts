import { clip, plainText, type Block, type Card } from "../blocks/card.ts";

/** Mail clients and pagers turn addresses in plain text into links; `https[:]//` and `www[.]` stay text. */
function unlinked(text: string): string {
  return text.replaceAll("://", "[:]//").replace(/\b(www)\./gi, "$1[.]");
}

/** A card for places that have neither markup nor buttons. */
export function cardAsText(card: Card): string {
  const paragraphs = [plainText(card.title ?? card.summary), ...card.blocks.map(blockAsText)];
  return unlinked(paragraphs.filter((paragraph) => paragraph !== "").join("\n\n"));
}

/** The summary on one line of at most `limit` UTF-16 units. */
export function summaryLine(card: Card, limit: number): string {
  return clip(unlinked(card.summary.replace(/[\s\p{Cc}]+/gu, " ").trim()), limit);
}

function blockAsText(block: Block): string {
  switch (block.kind) {
    case "text":
    case "note":
      return plainText(block.line);
    case "heading":
    case "code":
      return block.text;
    case "facts":
      return block.facts.map(({ label, value }) => `${label}: ${plainText(value)}`).join("\n");
    case "list":
      return block.items.map((item) => `- ${plainText(item)}`).join("\n");
    case "image":
    case "buttons":
    case "divider":
      return "";
  }
}
