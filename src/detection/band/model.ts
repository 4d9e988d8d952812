import type { Evidence } from "./evidence.ts";
import { startNoise, type Noise } from "./noise.ts";
import type { Sightings } from "./occasions.ts";
import { startProfile, type Profile } from "./profile.ts";
import { atLevel, COUNT_SCALE, type Scale } from "./scale.ts";
import type { BandSettings } from "./types.ts";
import type { Zeros } from "./zeros.ts";

/** A series as a weekly shape, times a level that moves over weeks, times a swing that moves from point to point. */
export interface Seasonal {
  scale: Scale;
  profile: Profile;
  level: number;
  swing: number;
  /** The last point that was normal. */
  learnedAt: number;
  /** The rows in an average bucket, where they are known. */
  usualRows: number;
  noise: Noise;
  evidence?: Evidence;
  zeros: Zeros;
  sightings: Sightings;
  /** For each slot, the weeks running in which it was flagged outside any long incident. */
  repeats: Record<number, [day: number, value: number][]>;
}

export function startSeasonal({ quantity }: BandSettings): Seasonal {
  return {
    scale: { ...COUNT_SCALE, kind: quantity === "percent" ? "difference" : "ratio" },
    profile: startProfile(),
    level: 0,
    swing: 0,
    learnedAt: 0,
    usualRows: 0,
    noise: startNoise(),
    zeros: { lapses: [] },
    sightings: {},
    repeats: {},
  };
}

export const withoutLevel = (model: Seasonal, value: number): number => atLevel(value, -model.level, model.scale);
