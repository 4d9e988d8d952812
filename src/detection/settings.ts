export type Sensitivity = "low" | "medium" | "high";
export type Direction = "up" | "down" | "both";

/** Raise it with any change to a model's shape or arithmetic: stored checkpoints of another version are refitted. */
export const DETECTOR_VERSION: number = 8;
