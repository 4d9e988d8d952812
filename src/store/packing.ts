import type { Point } from "../series/point.ts";
import type { SeriesStatus } from "../series/series.ts";

// A stored format: add to the end of this list, and never reorder it.
const STATUS_CODES = ["history", "ok", "anomaly", "learning", "pending", "empty", "error"] as const;

// Little-endian: at, value and rows as 64-bit floats, low and high as 32-bit ones, then the status. NaN is "none".
const POINT_BYTES = 33;

export function pack(points: readonly Point<SeriesStatus>[]): Uint8Array {
  const bytes = new Uint8Array(points.length * POINT_BYTES);
  const view = new DataView(bytes.buffer);
  points.forEach(({ at, value, rows, low, high, status }, index) => {
    const start = index * POINT_BYTES;
    view.setFloat64(start, at, true);
    view.setFloat64(start + 8, value ?? NaN, true);
    view.setFloat64(start + 16, rows ?? NaN, true);
    view.setFloat32(start + 24, low ?? NaN, true);
    view.setFloat32(start + 28, high ?? NaN, true);
    view.setUint8(start + 32, STATUS_CODES.indexOf(status));
  });
  return bytes;
}

const orNone = (number: number): number | undefined => (Number.isNaN(number) ? undefined : number);

export function unpack(bytes: Uint8Array): Point<SeriesStatus>[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  return Array.from({ length: bytes.byteLength / POINT_BYTES }, (_, index) => {
    const start = index * POINT_BYTES;
    return {
      at: view.getFloat64(start, true),
      value: orNone(view.getFloat64(start + 8, true)) ?? null,
      rows: orNone(view.getFloat64(start + 16, true)),
      low: orNone(view.getFloat32(start + 24, true)),
      high: orNone(view.getFloat32(start + 28, true)),
      status: STATUS_CODES[view.getUint8(start + 32)] ?? "history",
    };
  });
}
