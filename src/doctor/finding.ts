/** One thing that `doctor` looked at. Unless all is well, `detail` ends with what to do. */
export interface Finding {
  check: string;
  /** Only an error fails the command. What was not tried is `unchecked`, never `ok`. */
  status: "ok" | "unchecked" | "warning" | "error";
  detail: string;
}
