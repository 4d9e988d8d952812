import { startNoise, type Noise } from "./noise.ts";
import type { Sightings } from "./occasions.ts";
import { startProfile, type Profile } from "./profile.ts";
import type { Scale } from "./scale.ts";
import type { BandSettings } from "./types.ts";
import type { Zeros } from "./zeros.ts";

/** A series as a weekly shape, times a level that moves over weeks, times a swing that moves from point to point. */
export interface Seasonal {
  scale: Scale;
  profile: Profile;
  level: number;
  swing: number;
  /** The size of an average bucket that has rows. */
  typical: number;
  /** The last point that was normal. */
  learnedAt: number;
  /** Whether the last point fell most of the way to the bottom of its band. */
  sagging: boolean;
  noise: Noise;
  zeros: Zeros;
  sightings: Sightings;
  /** For each slot, the weeks running in which it was flagged outside any long incident. */
  repeats: Record<number, [day: number, value: number][]>;
}

export function startSeasonal({ quantity }: BandSettings): Seasonal {
  return {
    scale: { kind: quantity === "percent" ? "difference" : "ratio", pad: 2 },
    profile: startProfile(),
    level: 0,
    swing: 0,
    typical: 0,
    learnedAt: 0,
    sagging: false,
    noise: startNoise(),
    zeros: { lapses: [] },
    sightings: {},
    repeats: {},
  };
}
