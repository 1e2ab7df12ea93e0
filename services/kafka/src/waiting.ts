import { setTimeout } from 'node:timers/promises';
import { backoffMs } from '@ksef-pipeline/engine/timing/backoff';

const BACKOFF_FIRST_MS = 200;
const BACKOFF_MAX_MS = 10_000;

/** Ends early, without an error, when the signal aborts. */
export function pause(durationMs: number, signal: AbortSignal): Promise<void> {
  return setTimeout(durationMs, undefined, { signal }).catch(() => {});
}

/** Counts only the failures before this one. */
export function retryWaitMs(earlierFailures: number): number {
  return backoffMs(earlierFailures + 1, BACKOFF_FIRST_MS, BACKOFF_MAX_MS, Math.random);
}
