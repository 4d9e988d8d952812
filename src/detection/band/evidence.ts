/** The points running that lay well to one side of what was expected: how many, and the sum of their gaps. */
export interface Evidence {
  points: number;
  /** In standard deviations, and on the model's scale. */
  deviations: number;
  gap: number;
}

/* A cumulative sum: each point adds what it has beyond an allowance, and a large enough total is an anomaly. */
const ALLOWANCE = 1;
const ENOUGH = 5;
/** A point with less than this share of the mean gap so far shows that the run is over. */
const LEAST_SHARE = 0.25;

const excess = ({ deviations, points }: Evidence): number => Math.abs(deviations) - ALLOWANCE * points;

/** The evidence after one more point. */
export function addEvidence(evidence: Evidence | undefined, gap: number, deviation: number): Evidence | undefined {
  const continues = evidence && (gap * evidence.points) / evidence.gap >= LEAST_SHARE;
  const { points, deviations, gap: sum } = continues ? evidence : { points: 0, deviations: 0, gap: 0 };
  const added = { points: points + 1, deviations: deviations + gap / deviation, gap: sum + gap };
  return deviation > 0 && excess(added) > 0 ? added : undefined;
}

/** Whether the series may have left its level, so that nothing should be learned from the last point. */
export const isSuspect = (evidence: Evidence | undefined): boolean =>
  evidence !== undefined && excess(evidence) > ALLOWANCE;

/** The gap that would complete the evidence, and that is nearer to the run's level than to the usual one. */
export function decisiveGap(evidence: Evidence, deviation: number, stretch: number): number {
  const missing = stretch * ENOUGH + ALLOWANCE - excess(evidence);
  return Math.max(missing * deviation, Math.abs(evidence.gap) / evidence.points / 2);
}
