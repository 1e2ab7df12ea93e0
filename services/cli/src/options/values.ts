import { dateSchema } from '@ksef-pipeline/engine/timing/date-schema';
import { normalizeContext } from '@ksef-pipeline/invoice/context-id';
import { DAY_MS } from '@ksef-pipeline/ksef/time-units';
import { InvalidArgumentError } from 'commander';
import { durationMs, integer } from '../settings/values.ts';

/** A timer can wait no longer. */
const TIMEOUT_MAX_MS = 24 * DAY_MS;

/** Parses `--timeout`. A bare number is seconds. */
export function timeoutMs(text: string): number {
  const { data: ms } = durationMs.safeParse(/^[\d.]+$/.test(text) ? `${text}s` : text);
  if (ms === undefined || ms > TIMEOUT_MAX_MS) throw new InvalidArgumentError('Give a time up to 24d, such as 90s.');
  return ms;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export function within(least: number, most: number): (text: string) => number {
  return (text) => {
    const { data } = integer(least, most).safeParse(text);
    if (data === undefined) throw new InvalidArgumentError(`Give a number from ${least} to ${most}.`);
    return data;
  };
}

export function calendarDay(text: string): string {
  if (!dateSchema.safeParse(text).success) throw new InvalidArgumentError('Give a date such as 2027-01-31.');
  return text;
}

/** A day on which KSeF may hold invoices. */
export function ksefDay(text: string): string {
  if (calendarDay(text) < '2020') throw new InvalidArgumentError('Give a date in 2020 or later.');
  return text;
}

export function contextId(text: string): string {
  const context = normalizeContext(text);
  if (!context) throw new InvalidArgumentError('Give a NIP with a right checksum, or another context.');
  return context.value;
}
