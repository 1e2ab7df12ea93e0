import { businessDayAfter } from './business-days.ts';
import { warsawDate, warsawDayEndMs, warsawDayStartMs } from './warsaw-time.ts';

/** A period that the Ministry has announced. `endMs` is null while it lasts. */
export interface Announcement {
  kind: 'unavailability' | 'failure' | 'total_failure';
  startMs: number;
  endMs: number | null;
}

const BUSINESS_DAYS = { offline24: 1, unavailability: 1, failure: 7 };

function endOfBusinessDayMs(after: string, mode: keyof typeof BUSINESS_DAYS): number {
  return warsawDayEndMs(businessDayAfter(after, BUSINESS_DAYS[mode]));
}

/**
 * The first instant at which an invoice issued on `issueDate` is late, or null if a total failure lifts the duty.
 *
 * Unavailability counts if it touches the issue date; a failure, if it touches any time from then to the deadline
 * so far. A period that has not ended is taken to end as early as it still can, at `nowMs` if that is given: the
 * result is then the earliest possible deadline, and moves on for as long as the period lasts.
 */
export function legalDeadlineMs(issueDate: string, announcements: readonly Announcement[], nowMs = 0): number | null {
  const issueStartMs = warsawDayStartMs(issueDate);
  const issueEndMs = warsawDayEndMs(issueDate);
  let deadlineMs = endOfBusinessDayMs(issueDate, 'offline24');
  for (const { kind, startMs, endMs } of announcements.toSorted((a, b) => a.startMs - b.startMs)) {
    const lastMs = endMs === null ? Math.max(startMs, issueStartMs, nowMs) : endMs - 1;
    if (lastMs < issueStartMs || startMs >= (kind === 'unavailability' ? issueEndMs : deadlineMs)) continue;
    if (kind === 'total_failure') return null;
    deadlineMs = Math.max(deadlineMs, endOfBusinessDayMs(warsawDate(lastMs), kind));
  }
  return deadlineMs;
}
