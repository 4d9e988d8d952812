import { createRequire } from "node:module";
import escapeHtml from "escape-html";
import { openSync, type Font } from "fontkit";
import { TEXT_SIZE } from "./theme.ts";

export const FONT_FILE = createRequire(import.meta.url).resolve("dejavu-fonts-ttf/ttf/DejaVuSans.ttf");
const font = openSync(FONT_FILE) as Font;

/** Without kerning, which is close enough to keep labels apart. */
export function textWidth(text: string, size = TEXT_SIZE): number {
  const units = font.glyphsForString(text).reduce((sum, glyph) => sum + glyph.advanceWidth, 0);
  return (units * size) / font.unitsPerEm;
}

/** One line that the font can draw: each run of characters that it lacks becomes one ellipsis, not a row of boxes. */
export function drawable(text: string): string {
  return text
    .normalize()
    .replace(/[\s\p{Cc}]+/gu, " ")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/./gu, (char) => (font.hasGlyphForCodePoint(char.codePointAt(0) ?? 0) ? char : "…"))
    .replace(/…(?: ?…)+/g, "…")
    .trim();
}

/** Cuts from the middle, since table names tend to differ at their ends. */
export function shorten(text: string, width: number, size = TEXT_SIZE): string {
  const chars = [...text];
  if (chars.length <= 100 && textWidth(text, size) <= width) return text;
  for (let keep = Math.min(50, Math.floor(chars.length / 2)); keep > 0; keep--) {
    const short = `${chars.slice(0, keep).join("")}…${chars.slice(-keep).join("")}`;
    if (textWidth(short, size) <= width) return short;
  }
  return "…";
}

export function label(text: string, x: number, y: number, attributes = ""): string {
  return `<text x="${Math.round(x)}" y="${Math.round(y)}" ${attributes}>${escapeHtml(text)}</text>`;
}
