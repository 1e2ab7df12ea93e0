import { putRows, readUnexpired } from '@ksef-pipeline/ledger/accounts/expiring';
import { tryStep } from '@ksef-pipeline/ledger/accounts/savepoint';
import type { Sql, Tx } from '@ksef-pipeline/ledger/ledger';
import { announceEvents } from '@ksef-pipeline/ledger/outbox';
import type { Period, SpendLimit } from '../accounts/account.ts';
import type { QuotaRefusal } from '../intake/admission.ts';
import { isoTime } from '../timing/iso-time.ts';
import { type Counter, RECOUNT_AFTER_MS } from './counter.ts';
import { counterId, spanOf } from './periods.ts';

export const SPEND_LIMIT_REACHED = 'spend_limit_reached';
export const SPEND_UNCOUNTED = 'spend_counter_unavailable';
export const SPEND_THRESHOLD = 'account.spend_threshold';

/** As `GET /v1/account` and the threshold's event give it. */
export interface SpendState {
  limit: number;
  spent: number;
  threshold: number;
  period: Period;
  period_start: string;
  period_end: string;
}

function stateOf({ invoices, period, thresholdPercent }: SpendLimit, spent: number, nowMs: number): SpendState {
  const { startMs, endMs } = spanOf(period, nowMs);
  return {
    limit: invoices,
    spent,
    threshold: Math.ceil((invoices * thresholdPercent) / 100),
    period,
    period_start: isoTime(startMs),
    period_end: isoTime(endMs),
  };
}

export async function readSpend(from: Sql, account: string, limit: SpendLimit, nowMs: number): Promise<SpendState> {
  const id = counterId(`spent/${account}`, limit.period, nowMs);
  return stateOf(limit, (await readUnexpired(from, 'quota_counts', [id], nowMs)).get(id)?.count ?? 0, nowMs);
}

function reached(account: string, { invoices, period }: SpendLimit, endMs: number): QuotaRefusal {
  const message = `The account ${account} has used its ${invoices} invoices for this ${period}. Ask the operator to raise its spend limit.`;
  return { error: { code: SPEND_LIMIT_REACHED, message, details: { limit: invoices, period } }, retryAtMs: endMs };
}

function uncounted(nowMs: number): QuotaRefusal {
  const message = "The account's spending cannot be read. Try again later.";
  return { error: { code: SPEND_UNCOUNTED, message, details: null }, retryAtMs: nowMs + RECOUNT_AFTER_MS };
}

export async function openSpend(tx: Tx, account: string, limit: SpendLimit): Promise<Counter> {
  const { nowMs } = tx;
  const { endMs } = spanOf(limit.period, nowMs);
  const spentId = counterId(`spent/${account}`, limit.period, nowMs);
  const warnedId = counterId(`warned/${account}`, limit.period, nowMs);
  const rows = await tryStep(tx, () => readUnexpired(tx, 'quota_counts', [spentId, warnedId], nowMs));
  const before = rows?.get(spentId)?.count ?? 0;
  let spent = before;
  return {
    refusal(invoice) {
      if (invoice.account !== account) return undefined;
      if (!rows) return uncounted(nowMs);
      return spent < limit.invoices ? undefined : reached(account, limit, endMs);
    },
    count(invoice) {
      if (invoice.account === account) spent += 1;
    },
    async store() {
      if (spent === before) return;
      await putRows(tx, 'quota_counts', [{ id: spentId, count: spent, expires_at_ms: endMs }]);
      const state = stateOf(limit, spent, nowMs);
      if (spent < state.threshold || rows?.has(warnedId)) return;
      await putRows(tx, 'quota_counts', [{ id: warnedId, count: 1, expires_at_ms: endMs }]);
      await announceEvents(tx, SPEND_THRESHOLD, account, [state]);
    },
  };
}
