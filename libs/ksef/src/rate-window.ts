import type { RateLimit } from './ksef.ts';
import { HOUR_MS } from './time-units.ts';

const WINDOWS = [
  ['perSecond', 1000],
  ['perMinute', 60_000],
  ['perHour', HOUR_MS],
] as const;

/** Calls are timed at their end, which covers network jitter. This covers two clocks that run at different speeds. */
function withMargin(windowMs: number): number {
  return windowMs + 10 + windowMs / 2000;
}

/** How many of the latest calls, and from how long ago, decide when the next may go. */
export function historyNeeded(limit: RateLimit): { calls: number; spanMs: number } {
  const finite = WINDOWS.filter(([name]) => Number.isFinite(limit[name]));
  return {
    calls: Math.max(0, ...finite.map(([name]) => limit[name])),
    spanMs: withMargin(Math.max(0, ...finite.map(([, windowMs]) => windowMs))),
  };
}

/** The earliest time at which one more call fits all three sliding windows. `callsMs` is newest first. */
export function nextCallAtMs(callsMs: readonly number[], limit: RateLimit): number {
  let atMs = 0;
  for (const [name, windowMs] of WINDOWS) {
    if (limit[name] <= 0) return Number.POSITIVE_INFINITY;
    const oldestInWindowMs = callsMs[limit[name] - 1];
    if (oldestInWindowMs !== undefined) atMs = Math.max(atMs, oldestInWindowMs + withMargin(windowMs));
  }
  return atMs;
}

/** The longest that pacing makes anyone wait: 71 seconds at 60 calls an hour. */
export function pacingGapMs(perHour: number): number {
  return withMargin(HOUR_MS) / (perHour - Math.ceil(perHour / 6) + 1);
}

/**
 * As `nextCallAtMs`, for calls that must never run out. One may go only if the hour's window would still let another
 * follow at every gap from then on. That allows a burst of a sixth, and still all of the hour's calls.
 */
export function nextPacedCallAtMs(callsMs: readonly number[], limit: RateLimit): number {
  let atMs = nextCallAtMs(callsMs, limit);
  if (!Number.isFinite(limit.perHour)) return atMs;
  const gapMs = pacingGapMs(limit.perHour);
  for (let nth = Math.ceil(limit.perHour / 6); nth <= Math.min(callsMs.length, limit.perHour); nth++) {
    atMs = Math.max(atMs, (callsMs[nth - 1] ?? 0) + withMargin(HOUR_MS) - (limit.perHour - nth) * gapMs);
  }
  return atMs;
}
