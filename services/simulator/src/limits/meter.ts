import type { Operation } from '../faults/catalogue.ts';
import { Refusal } from '../refusal.ts';
import type { Call } from '../route.ts';
import type { LimitGroup } from './rate-limits.ts';

/** Charges the call to its budget, or refuses it with 429. */
export function meter(
  { world, nowMs, ip }: Call,
  { group, on, operation }: { group: LimitGroup; on: string; operation?: Operation },
  context?: string,
): void {
  const key = group === 'other' ? `${ip} ${on}` : ip;
  const waitMs = world.limiter.admit({ group, context, key }, nowMs, () => {
    const fault = world.faults.fire('foreign_429', { context, operation });
    return fault && (fault.durationMs ?? 30_000);
  });
  if (waitMs === 0) return;
  const retryAfterSeconds = Math.ceil(waitMs / 1000);
  throw new Refusal(429, `The limit of ${group} is spent. Try again in ${retryAfterSeconds} s.`, { retryAfterSeconds });
}
