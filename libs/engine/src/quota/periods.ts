import type { Period } from '../accounts/account.ts';

export interface Span {
  startMs: number;
  endMs: number;
}

/** The calendar period, in UTC, that holds this moment. */
export function spanOf(period: Period, nowMs: number): Span {
  const now = new Date(nowMs);
  const [year, month, day] = [now.getUTCFullYear(), now.getUTCMonth(), now.getUTCDate()];
  if (period === 'year') return { startMs: Date.UTC(year, 0), endMs: Date.UTC(year + 1, 0) };
  if (period === 'month') return { startMs: Date.UTC(year, month), endMs: Date.UTC(year, month + 1) };
  return { startMs: Date.UTC(year, month, day), endMs: Date.UTC(year, month, day + 1) };
}

/** The row of `quota_counts` for this period. It expires with the period, so each begins at zero. */
export function counterId(subject: string, period: Period, nowMs: number): string {
  return `${subject}/${period}/${spanOf(period, nowMs).startMs}`;
}
