const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const CACHED_DAYS_MAX = 4096;

const dayEndsMs = new Map<string, number>();
let hourFormat: Intl.DateTimeFormat | undefined;
let lastDay = { date: '', startMs: 0, endMs: 0 };

function utcDate(ms: number): string {
  return new Date(ms).toISOString().slice(0, 10);
}

/** Calendar arithmetic on YYYY-MM-DD. */
export function addDays(date: string, days: number): string {
  return utcDate(Date.parse(date) + days * DAY_MS);
}

/** The first instant of the day after `date` (YYYY-MM-DD) in Warsaw. */
export function warsawDayEndMs(date: string): number {
  const cached = dayEndsMs.get(date);
  if (cached !== undefined) return cached;
  hourFormat ??= new Intl.DateTimeFormat('en-US', { timeZone: 'Europe/Warsaw', hour: 'numeric', hourCycle: 'h23' });
  // The clocks change at 01:00 UTC, so the offset at midnight UTC is still that of Warsaw's midnight.
  const utcEndMs = Date.parse(date) + DAY_MS;
  const endMs = utcEndMs - Number(hourFormat.format(utcEndMs)) * HOUR_MS;
  if (dayEndsMs.size >= CACHED_DAYS_MAX) dayEndsMs.clear();
  dayEndsMs.set(date, endMs);
  return endMs;
}

/** The first instant of `date` (YYYY-MM-DD) in Warsaw. */
export function warsawDayStartMs(date: string): number {
  return warsawDayEndMs(addDays(date, -1));
}

/** The date in Warsaw at that instant, YYYY-MM-DD. */
export function warsawDate(ms: number): string {
  if (ms >= lastDay.startMs && ms < lastDay.endMs) return lastDay.date;
  const inUtc = utcDate(ms);
  const date = ms < warsawDayEndMs(inUtc) ? inUtc : addDays(inUtc, 1);
  lastDay = { date, startMs: warsawDayStartMs(date), endMs: warsawDayEndMs(date) };
  return date;
}
