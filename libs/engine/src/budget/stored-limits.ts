import type { Limits } from '@ksef-pipeline/ksef/ksef';
import { DEFAULT_LIMITS } from '@ksef-pipeline/ksef/limits';
import type { ContextRow } from '@ksef-pipeline/ledger/schema';

/** KSeF's limits as they were last read for a context, or production's. JSON stores "no limit" as null. */
export function storedLimits({ limits }: Pick<ContextRow, 'limits'>): Limits {
  return limits === null ? DEFAULT_LIMITS : JSON.parse(limits, (_, value) => value ?? Number.POSITIVE_INFINITY);
}
