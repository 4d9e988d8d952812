/** Unless all is well, `detail` ends with what to do. */
export interface Outcome {
  /** Only an error fails the command. What was not tried is `unchecked`, never `ok`. */
  status: "ok" | "unchecked" | "warning" | "error";
  detail: string;
}

/** One thing that `doctor` looked at. */
export type Finding = { check: string } & Outcome;

export const ok = (detail: string): Outcome => ({ status: "ok", detail });
export const unchecked = (detail: string): Outcome => ({ status: "unchecked", detail });
export const warning = (detail: string): Outcome => ({ status: "warning", detail });
export const failure = (detail: string): Outcome => ({ status: "error", detail });
