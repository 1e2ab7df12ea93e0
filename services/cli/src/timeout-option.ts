import { InvalidArgumentError } from 'commander';
import { durationMs } from './settings/values.ts';

/** A timer can wait no longer. */
const TIMEOUT_MAX_MS = 24 * 86_400_000;

/** Parses `--timeout`. A bare number is seconds. */
export function timeoutMs(text: string): number {
  const { data: ms } = durationMs.safeParse(/^[\d.]+$/.test(text) ? `${text}s` : text);
  if (ms === undefined || ms > TIMEOUT_MAX_MS) throw new InvalidArgumentError('Give a time up to 24d, such as 90s.');
  return ms;
}
