/** Doubles with each failure, counted from 1, and takes up to half off at random so that retries do not bunch. */
export function backoffMs(failures: number, firstMs: number, maxMs: number, random: () => number): number {
  return Math.ceil(Math.min(firstMs * 2 ** (failures - 1), maxMs) * (1 - random() / 2));
}

const POLL_DELAY_MAX_MS = 600_000;

/** The wait before asking again about something begun `ageMs` ago: short at first, and ever slower. */
export function pollDelayMs(ageMs: number, firstMs: number): number {
  return Math.ceil(Math.min(Math.max(ageMs < 4000 ? ageMs : ageMs / 2, firstMs), POLL_DELAY_MAX_MS));
}
