import { covers, type Range } from "../time/ranges.ts";

/** What a person told the model. Taking the override away undoes it, since models are refitted from stored points. */
export interface TrainingOverride {
  id: string;
  /** `one_off` keeps points out of training, `new_normal` re-bases on them, `retrain` forgets what came before. */
  kind: "one_off" | "new_normal" | "retrain";
  /** The ranges that it covers, by series key; `*` stands for every series. */
  ranges: Record<string, Range[]>;
}

export interface SeriesOverrides {
  forgetBefore: number;
  /** What came before the latest retraining is history again. */
  retrainedAt: number;
  isOneOff(at: number): boolean;
  newNormals: Range[];
}

export function overridesFor(overrides: readonly TrainingOverride[], key: string): SeriesOverrides {
  const rangesOf = (kind: TrainingOverride["kind"]): Range[][] =>
    overrides.filter((override) => override.kind === kind).map(({ ranges }) => ranges[key] ?? ranges["*"] ?? []);
  const oneOffs = rangesOf("one_off").flat();
  const retrained = rangesOf("retrain").at(-1)?.[0];
  return {
    forgetBefore: retrained?.at ?? -Infinity,
    retrainedAt: retrained?.until ?? -Infinity,
    isOneOff: (at) => covers(oneOffs, at),
    newNormals: rangesOf("new_normal").flatMap((ranges) =>
      ranges.length
        ? { at: Math.min(...ranges.map(({ at }) => at)), until: Math.max(...ranges.map(({ until }) => until)) }
        : [],
    ),
  };
}
