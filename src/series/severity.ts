export const SEVERITIES = ["critical", "high", "medium", "low"] as const;
export type Severity = (typeof SEVERITIES)[number];

export function severityOf({ severity }: { severity?: Severity }): Severity {
  return severity ?? "medium";
}

/** 0 for the most severe. */
export function severityRank(graded: { severity?: Severity }): number {
  return SEVERITIES.indexOf(severityOf(graded));
}
