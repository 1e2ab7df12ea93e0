import { addDays, warsawDate, warsawDayEndMs } from '@ksef-pipeline/invoice/warsaw-time';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';

/** The Ministry's floor for each role of a context. */
export const SYNC_EVERY_MIN_MS = 900_000;

/** The night under way, or else the next one: 20:00 to 06:00 in Warsaw, when KSeF allows more downloads. */
export function nightAt(nowMs: number): { startMs: number; endMs: number } {
  const today = warsawDate(nowMs);
  // Both hours are counted back from the day's end, since the clocks change before 06:00.
  const dawnMs = (date: string): number => warsawDayEndMs(date) - 18 * HOUR_MS;
  const evening = nowMs < dawnMs(today) ? addDays(today, -1) : today;
  return { startMs: warsawDayEndMs(evening) - 4 * HOUR_MS, endMs: dawnMs(addDays(evening, 1)) };
}

export function isNight(nowMs: number): boolean {
  return nightAt(nowMs).startMs <= nowMs;
}
