import { clamp } from "../numbers.ts";

/*
 * The one test behind every measure. A reading differs from its forecast by chance, which shrinks as rows grow, and by
 * how much the measure really moves from bucket to bucket, which is learned from how far earlier forecasts were off.
 */

export interface Reading {
  value: number;
  /** The variance that chance alone gives it, on its scale. */
  noise: number;
}

export interface PastReading extends Reading {
  /** Its weekday, or for buckets under a day its time of day. */
  phase: number;
  /** It was flagged, and is the new level: by a person's word, or because it lasted before anyone was watching. */
  accepted?: "person" | "lasted";
}

export interface Scale {
  /** Signed, and about normal where only chance is at work. */
  distance(value: number, expected: number): number;
  /** The least that a measure is taken to move between buckets, as a variance. So no trifle is significant. */
  leastDrift: number;
}

export interface Forecast {
  expected: number;
  /** The level before one that nobody accepted. Going back to it is a recovery. */
  former?: number;
  /** The standard deviation of the distance of a reading with this noise. */
  deviation(noise: number): number;
}

/** No history shows a share to be rarer than this. */
const RAREST_SHARE = 0.001;
/** Real movement has heavier tails than chance has, so its variance counts this many times. */
const HEAVY_TAILS = 3;
/** The worst miss that was learned counts as no more standard deviations than this, which widens the band. */
const WORST_MISS = 2.5;
/** With this many misses to go by, the variance is doubled for being uncertain itself. */
const FEW_MISSES = 8;
/** A method replaces the first if its squared misses are under this share of the first's, over enough of them. */
const BETTER = { loss: 0.75, leastMisses: 5 };

const term = (seen: number, due: number): number => (seen > 0 ? seen * Math.log(seen / due) : 0);

/** The signed root of a binomial's deviance for one row: it tells 0.1% from 5% far better than 50% from 55%. */
export function shareDistance(share: number, expected: number): number {
  const usual = clamp(expected, RAREST_SHARE, 1 - RAREST_SHARE);
  if ((share - usual) * (share - expected) <= 0) return 0;
  return Math.sign(share - usual) * Math.sqrt(2 * Math.max(0, term(share, usual) + term(1 - share, 1 - usual)));
}

interface Method {
  /** The weight that a reading keeps with each later one. */
  decay: number;
  byPhase: boolean;
}

/** A steady level, one that moves with the season, and one for each weekday. */
const METHODS: readonly Method[] = [
  { decay: 0.93, byPhase: false },
  { decay: 0.6, byPhase: false },
  { decay: 0.85, byPhase: true },
];

/** A reading that far from the level, in standard deviations, has left it. */
const LEFT_LEVEL = 3;

interface Level {
  value: number;
  weight: number;
}

/** Forecasts each reading from those before it, and keeps the misses. */
function follow(past: readonly PastReading[], { decay, byPhase }: Method, scale: Scale) {
  let levels = new Map<number, Level>();
  let former: typeof levels | undefined;
  const misses: { distance: number; noise: number }[] = [];
  // NaN for a weekday that has no level yet.
  const away = (value: number, from: typeof levels, key: number): number =>
    Math.abs(scale.distance(value, from.get(key)?.value ?? NaN));
  for (const { value, noise, phase, accepted } of past) {
    const key = byPhase ? phase : 0;
    const weight = 1 / (noise + scale.leastDrift);
    const leaves = LEFT_LEVEL / Math.sqrt(weight);
    // A spell that nobody accepted has ended, and teaches nothing.
    if (former && away(value, former, key) < Math.max(leaves, away(value, levels, key) || 0))
      [levels, former] = [former, undefined];
    if (accepted && away(value, levels, key) >= leaves)
      [levels, former] = [new Map<number, Level>(), accepted === "lasted" ? levels : undefined];
    const level = levels.get(key);
    if (!level) {
      levels.set(key, { value, weight });
      continue;
    }
    misses.push({ distance: scale.distance(value, level.value), noise: noise + 1 / level.weight });
    level.weight = decay * level.weight + weight;
    level.value += ((value - level.value) * weight) / level.weight;
  }
  let [excess, weights, loss] = [0, 0, 0];
  for (const { distance, noise } of misses) {
    const weight = 1 / (noise + scale.leastDrift);
    excess += weight * (distance ** 2 - noise);
    weights += weight;
    loss += weight * distance ** 2;
  }
  return { levels, misses, former, drift: Math.max(0, excess / (weights || 1)), loss: loss / weights };
}

/** Undefined where there is nothing to go by yet. */
export function forecast(past: readonly PastReading[], phase: number, scale: Scale): Forecast | undefined {
  const [plain, ...others] = METHODS.map((method) => ({ ...method, ...follow(past, method, scale) }));
  if (!plain) return undefined;
  const best = others.reduce(
    (chosen, other) =>
      other.misses.length >= BETTER.leastMisses && other.loss < Math.min(chosen.loss, BETTER.loss * plain.loss)
        ? other
        : chosen,
    plain,
  );
  const key = best.byPhase ? phase : 0;
  const level = best.levels.get(key);
  if (!level) return undefined;
  const drift = HEAVY_TAILS * best.drift + scale.leastDrift;
  const worst = Math.max(0, ...best.misses.map(({ distance, noise }) => distance ** 2 / (noise + drift)));
  const widening = Math.max(1, worst / WORST_MISS ** 2) * (1 + FEW_MISSES / (best.misses.length + 1));
  return {
    expected: level.value,
    former: best.former?.get(key)?.value,
    deviation: (noise) => Math.sqrt((noise + 1 / level.weight + drift) * widening),
  };
}
