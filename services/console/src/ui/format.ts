/** KSeF's days and deadlines are Warsaw's, wherever the operator sits. */
export const ZONE = 'Europe/Warsaw';

const dates = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat('en-GB', { timeZone: ZONE, ...options });
const DAY = dates({ day: 'numeric', month: 'short', year: 'numeric' });
const SHORT_DAY = dates({ day: 'numeric', month: 'short' });
const MINUTE = dates({ hour: '2-digit', minute: '2-digit' });
const SECOND = dates({ hour: '2-digit', minute: '2-digit', second: '2-digit' });
const WHOLE = new Intl.NumberFormat('en-US');
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });
const MONEY = new Intl.NumberFormat('en-US', { minimumFractionDigits: 2 });

type Instant = string | number;

export const day = (at: Instant): string => DAY.format(new Date(at));
export const shortDay = (at: Instant): string => SHORT_DAY.format(new Date(at));
export const minute = (at: Instant): string => MINUTE.format(new Date(at));
export const second = (at: Instant): string => SECOND.format(new Date(at));
export const moment = (at: Instant): string => `${day(at)}, ${second(at)}`;
export const number = (value: number): string => WHOLE.format(value);
export const compact = (value: number): string => COMPACT.format(value);
export const money = (amount: number, currency: string): string => `${MONEY.format(amount)} ${currency}`;

/** "5 Jan, 00:00" reads as if all of the 5th were left, so midnight is the end of the day before. */
export function dueBy(at: Instant): string {
  return minute(at) === '00:00' ? `${shortDay(new Date(at).getTime() - 1)}, 24:00` : `${shortDay(at)}, ${minute(at)}`;
}

export function timeLeft(deadline: string, nowMs: number): string {
  const leftMs = Date.parse(deadline) - nowMs;
  return leftMs < 0 ? `${duration(-leftMs)} late` : `in ${duration(leftMs)}`;
}

export function total(counts: number[]): number {
  return counts.reduce((sum, count) => sum + count, 0);
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}

const UNITS: [name: string, ms: number][] = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
];

/** In its two largest units. */
export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.floor(ms))} ms`;
  if (ms < 10_000) return `${Math.floor(ms / 100) / 10} s`;
  const largest = UNITS.findIndex(([, unitMs]) => ms >= unitMs);
  const parts = UNITS.map(([name, unitMs], index) => {
    const count = Math.floor((ms % (UNITS[index - 1]?.[1] ?? Number.POSITIVE_INFINITY)) / unitMs);
    return count > 0 ? `${count} ${name}` : '';
  });
  return parts
    .slice(largest, largest + 2)
    .join(' ')
    .trim();
}

export function bytes(size: number): string {
  if (size < 1000) return `${size} B`;
  return size < 1e6 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

/** `send_anyway` becomes "Send anyway". */
export function words(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');
}
