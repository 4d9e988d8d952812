/* Exact decimal numbers, for sums that a JavaScript number would round. */

/** `units` divided by ten to the power of `scale`. */
export interface Decimal {
  units: bigint;
  scale: number;
}

export const ZERO: Decimal = { units: 0n, scale: 0 };

/** Undefined for text that is no finite number. */
export function parseDecimal(text: string): Decimal | undefined {
  const [, whole, fraction = "", exponent = 0] = /^([-+]?(?=\.?\d)\d*)\.?(\d*)(?:e([-+]?\d{1,3}))?$/i.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const [units, scale] = [BigInt(whole + fraction), fraction.length - Number(exponent)];
  return scale < 0 ? { units: units * 10n ** BigInt(-scale), scale: 0 } : { units, scale };
}

export function add(a: Decimal, b: Decimal): Decimal {
  if (a.scale < b.scale) return add(b, a);
  const units = a.scale === b.scale ? b.units : b.units * 10n ** BigInt(a.scale - b.scale);
  return { units: a.units + units, scale: a.scale };
}

export function subtract(a: Decimal, { units, scale }: Decimal): Decimal {
  return add(a, { units: -units, scale });
}

export function abs({ units, scale }: Decimal): Decimal {
  return { units: units < 0n ? -units : units, scale };
}

export function round(decimal: Decimal, places: number): Decimal {
  if (places >= decimal.scale) return decimal;
  const step = 10n ** BigInt(decimal.scale - places);
  return { units: (decimal.units + (decimal.units < 0n ? -step : step) / 2n) / step, scale: places };
}

/** Equal numbers have equal text. */
export function decimalText(decimal: Decimal): string {
  const digits = String(abs(decimal).units).padStart(decimal.scale + 1, "0");
  const point = digits.length - decimal.scale;
  const fraction = digits.slice(point).replace(/0+$/, "");
  return `${decimal.units < 0n ? "-" : ""}${digits.slice(0, point)}${fraction && `.${fraction}`}`;
}

export const toNumber = (decimal: Decimal): number => Number(decimalText(decimal));
