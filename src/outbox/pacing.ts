import { findPace, savePace, type Pace } from "../store/outbox.ts";
import type { Db } from "../store/store.ts";

/* A destination's pace lives in the store, so it holds across restarts and replicas. Only its lane's holder adds to it. */

/** Posts that may go to one chat destination before its spacing applies. */
export const BURST = 5;

async function paceAt(db: Db, destination: string, now: number): Promise<Pace> {
  const { at, pauseMs, debtMs } = (await findPace(db, destination)) ?? { at: now, pauseMs: 0, debtMs: 0 };
  const left = (ms: number): number => Math.max(0, ms - Math.max(0, now - at));
  const pace = { at: now, pauseMs: left(pauseMs), debtMs: left(debtMs) };
  // After the clock has gone back, the wait counts from now.
  if (now < at - pauseMs - debtMs) await savePace(db, destination, pace);
  return pace;
}

export async function isPaused(db: Db, destination: string, now: number): Promise<boolean> {
  return (await paceAt(db, destination, now)).pauseMs > 0;
}

export async function pauseFor(db: Db, destination: string, now: number, pauseMs: number): Promise<void> {
  await savePace(db, destination, { ...(await paceAt(db, destination, now)), pauseMs });
}

/** Counts a post, and gives whether the destination must now wait. */
export async function countPost(db: Db, destination: string, now: number, spacingMs: number): Promise<boolean> {
  const debtMs = (await paceAt(db, destination, now)).debtMs + spacingMs;
  const pauseMs = Math.max(0, debtMs - (BURST - 1) * spacingMs);
  await savePace(db, destination, { at: now, pauseMs, debtMs });
  return pauseMs > 0;
}
