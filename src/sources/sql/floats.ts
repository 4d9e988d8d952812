import type { Column } from "../../queries/catalog.ts";
import type { Dialect } from "./dialect.ts";

/* A 32-bit 19.99 is 19.9899998 when widened, and 0.1 + 0.2 is more than 0.3. Neither may break an inclusive limit. */

/** The digits that can be trusted, and the largest share of a value that is noise. */
export interface Noise {
  digits: number;
  share: number;
}

export const FLOAT_NOISE = {
  single: { digits: 7, share: 2 ** -24 },
  /** Of a sum of many. */
  double: { digits: 12, share: 1e-13 },
  /** Of a few steps of arithmetic. */
  slight: { digits: 15, share: 1e-15 },
} satisfies Record<string, Noise>;

/** The short decimal that a float stands for, if there is one. */
export function withoutNoise(value: number, { digits, share }: Noise): number {
  if (Number.isInteger(value)) return value;
  const short = Number(value.toPrecision(digits));
  return Math.abs(short - value) <= Math.abs(value) * share ? short : value;
}

export function noiseOf(dialect: Dialect, column: Column | undefined): Noise | undefined {
  const type = column?.baseType ?? column?.type ?? "";
  if (dialect.singleFloats?.test(type)) return FLOAT_NOISE.single;
  return dialect.untyped || /float|double|real/i.test(type) ? FLOAT_NOISE.double : undefined;
}
