import type { KnownBlock } from "@slack/web-api";
import { BlockRenderer, note, type Allowance, type RenderOptions } from "./blocks.ts";

/** What a surface holds. Characters are counted on the JSON, which is never less than Slack's own count. */
export interface Room {
  blocks: number;
  characters: number;
}

/** Blocks that stay or go together. Those with the lowest rank get their room first. */
export interface Part {
  blocks: KnownBlock[];
  rank: number;
}

export const ranks = { essential: 0, fields: 1, buttons: 2, closing: 3, content: 4 };

const allowances: Allowance[] = [
  { characters: 2900, items: 300 },
  { characters: 2900, items: 100 },
  { characters: 2000, items: 50 },
  { characters: 1200, items: 30 },
  { characters: 600, items: 15 },
  { characters: 300, items: 8 },
  { characters: 150, items: 4 },
];
const noteCharacters = 200;

const sizeOf = (parts: readonly Part[]): number => JSON.stringify(parts.flatMap((part) => part.blocks)).length;

/** The parts that fit. Once one is left out, so are the later ones of its rank: a list never has a hole in it. */
function select(parts: readonly Part[], room: Room): Part[] {
  const left = { ...room };
  const full = new Set<number>();
  const kept = new Set<Part>();
  for (const part of parts.toSorted((a, b) => a.rank - b.rank)) {
    if (full.has(part.rank)) continue;
    const size = sizeOf([part]);
    if (part.blocks.length > left.blocks || size > left.characters) {
      full.add(part.rank);
      continue;
    }
    left.blocks -= part.blocks.length;
    left.characters -= size;
    kept.add(part);
  }
  return parts.filter((part) => kept.has(part));
}

/** Shortens long texts and lists until everything fits, then leaves out the last parts, and says what it did. */
export function fit(room: Room, options: RenderOptions, draw: (renderer: BlockRenderer) => Part[]): KnownBlock[] {
  const usable = { blocks: room.blocks - 1, characters: room.characters - noteCharacters };
  let best = { kept: [] as Part[], leftOut: Infinity, shortened: false };
  for (const allowance of allowances) {
    const renderer = new BlockRenderer(options, allowance);
    const parts = draw(renderer).filter((part) => part.blocks.length > 0);
    const kept = select(parts, usable);
    const leftOut = parts.length - kept.length;
    if (leftOut < best.leftOut) best = { kept, leftOut, shortened: renderer.shortened };
    if (leftOut === 0) break;
  }

  const blocks = best.kept.flatMap((part) => part.blocks);
  if (best.leftOut > 0) return [...blocks, note(`Shortened to fit Slack: ${best.leftOut} more not shown.`)];
  return best.shortened ? [...blocks, note("Shortened to fit Slack.")] : blocks;
}
