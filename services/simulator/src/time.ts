import { z } from 'zod';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;

const warsawHourFormat = new Intl.DateTimeFormat('en-GB', {
  timeZone: 'Europe/Warsaw',
  hour: 'numeric',
  hourCycle: 'h23',
});

let lastHour = { index: Number.NaN, offsetMs: 0, day: '', compactDay: '' };

// Intl takes microseconds a call, and nearly every call asks about the same hour as the last.
function warsawHourAt(atMs: number): typeof lastHour {
  const index = Math.floor(atMs / HOUR_MS);
  if (index !== lastHour.index) {
    const offsetMs = ((Number(warsawHourFormat.format(atMs)) - (index % 24) + 24) % 24) * HOUR_MS;
    const day = new Date(atMs + offsetMs).toISOString().slice(0, 10);
    lastHour = { index, offsetMs, day, compactDay: day.replaceAll('-', '') };
  }
  return lastHour;
}

/** The calendar day in Warsaw, as YYYY-MM-DD. */
export function warsawDay(atMs: number): string {
  return warsawHourAt(atMs).day;
}

/** The same as YYYYMMDD. */
export function compactDay(atMs: number): string {
  return warsawHourAt(atMs).compactDay;
}

export function isWarsawNight(atMs: number): boolean {
  const hour = new Date(atMs + warsawHourAt(atMs).offsetMs).getUTCHours();
  return hour >= 20 || hour < 6;
}

export function timestamp(atMs: number): string {
  return new Date(atMs).toISOString().replace('Z', '+00:00');
}

export function preciseTimestamp(atUs: number): string {
  const microseconds = String(atUs % 1000).padStart(3, '0');
  return new Date(Math.floor(atUs / 1000)).toISOString().replace('Z', `${microseconds}+00:00`);
}

/** A time with no offset is Warsaw's. */
function parseTimestampUs(text: string): number {
  const match = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)?$/.exec(text);
  if (!match) return Number.NaN;
  const [, seconds, fraction = '', offset] = match;
  const statedMs = Date.parse(`${seconds}${offset ?? 'Z'}`);
  if (Number.isNaN(statedMs)) return Number.NaN;
  const atMs = offset ? statedMs : statedMs - warsawHourAt(statedMs - HOUR_MS).offsetMs;
  return atMs * 1000 + Number(fraction.padEnd(6, '0').slice(0, 6));
}

/** Reads a timestamp as microseconds since the epoch. */
export const timestampField = z
  .string()
  .transform(parseTimestampUs)
  .refine((atUs) => !Number.isNaN(atUs), 'Expected an ISO 8601 date and time');
