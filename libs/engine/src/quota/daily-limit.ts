import { putRows, readUnexpired } from '@ksef-pipeline/ledger/accounts/expiring';
import { tryStep } from '@ksef-pipeline/ledger/accounts/savepoint';
import type { Sql, Tx } from '@ksef-pipeline/ledger/ledger';
import type { QuotaRefusal } from '../intake/admission.ts';
import { isoTime } from '../timing/iso-time.ts';
import type { Counted, Counter } from './counter.ts';
import { counterId, spanOf } from './periods.ts';

export const DAILY_LIMIT_REACHED = 'hub_daily_limit_reached';

const RETRY_AFTER_MIN_MS = 60_000;

export async function readUsedToday(from: Sql, nowMs: number): Promise<number> {
  const id = counterId('all', 'day', nowMs);
  return (await readUnexpired(from, 'quota_counts', [id], nowMs)).get(id)?.count ?? 0;
}

/** `used` is undefined when it could not be read, and then nothing is refused. */
export function dailyRefusal(limit: number, used: number | undefined, nowMs: number): QuotaRefusal | undefined {
  if (used === undefined || used < limit) return undefined;
  const { endMs } = spanOf('day', nowMs);
  const message = `The daily limit of ${limit} invoices, shared by all accounts, is reached. It opens at midnight UTC.`;
  const details = { limit, retry_at: isoTime(Math.max(endMs, nowMs + RETRY_AFTER_MIN_MS)) };
  return { error: { code: DAILY_LIMIT_REACHED, message, details }, retryAtMs: endMs };
}

/** Over HTTP only the items of a batch have a source. A batch is checked once, whole, before it is recorded. */
function wasChecked({ channel, source }: Counted): boolean {
  return channel === 'http' && source !== null;
}

export async function openDaily(tx: Tx, limit: number): Promise<Counter> {
  const { nowMs } = tx;
  const before = await tryStep(tx, () => readUsedToday(tx, nowMs));
  let used = before;
  return {
    refusal: (invoice) => (wasChecked(invoice) ? undefined : dailyRefusal(limit, used, nowMs)),
    count() {
      if (used !== undefined) used += 1;
    },
    async store() {
      if (used === undefined || used === before) return;
      const row = { id: counterId('all', 'day', nowMs), count: used, expires_at_ms: spanOf('day', nowMs).endMs };
      await putRows(tx, 'quota_counts', [row]);
    },
  };
}
