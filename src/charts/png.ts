import { renderAsync } from "@resvg/resvg-js";
import { least } from "d3-array";
import { encode } from "fast-png";
import { FONT_FILE } from "./text.ts";
import { COLOURS } from "./theme.ts";

function channels(hex: string): number[] {
  return [...Buffer.from(hex.slice(1), "hex")];
}

/** The shades that smooth the edge of one colour drawn on another. */
function blends(top: string, ground: string, count: number): number[][] {
  return Array.from({ length: count }, (_, step) =>
    channels(top).map((value, at) =>
      Math.round(value + (((channels(ground)[at] ?? 0) - value) * (step + 1)) / (count + 1)),
    ),
  );
}

// The colours are known beforehand, so there is no palette to search for, and flat areas stay exact.
const PALETTE = [
  ...Object.values(COLOURS).map(channels),
  ...blends(COLOURS.text, COLOURS.background, 3),
  ...blends(COLOURS.series, COLOURS.background, 2),
  ...blends(COLOURS.anomaly, COLOURS.background, 2),
];

function nearest(pixel: Uint8Array): number {
  const distance = (colour: number[]): number => Math.hypot(...colour.map((value, at) => value - (pixel[at] ?? 0)));
  return PALETTE.indexOf(least(PALETTE, distance) ?? []);
}

/** An indexed PNG: a fraction of the size of true colour, so that it fits in a Teams card. */
export async function toPng(svg: string): Promise<Uint8Array> {
  const { pixels, width, height } = await renderAsync(svg, {
    font: { loadSystemFonts: false, fontFiles: [FONT_FILE], defaultFontFamily: "DejaVu Sans" },
    logLevel: "off",
  });
  const indexes = new Map<number, number>();
  const data = new Uint8Array(width * height);
  let [previous, index] = [NaN, 0];
  for (let at = 0; at < data.length; at++) {
    // Dropping the lowest bits leaves far fewer colours to look up.
    const colour = pixels.readInt32LE(at * 4) & 0xf8f8f8;
    if (colour !== previous) {
      index = indexes.get(colour) ?? nearest(pixels.subarray(at * 4, at * 4 + 3));
      indexes.set(colour, index);
      previous = colour;
    }
    data[at] = index;
  }
  return encode({ width, height, data, channels: 1, palette: PALETTE }, { zlib: { level: 6 } });
}
