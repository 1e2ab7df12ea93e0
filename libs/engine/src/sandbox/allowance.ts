import { putRows, readUnexpired } from '@ksef-pipeline/ledger/accounts/expiring';
import type { InvoiceError } from '@ksef-pipeline/ledger/invoices/status';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import { counterId, spanOf } from '../quota/periods.ts';
import { isoTime } from '../timing/iso-time.ts';

export const SANDBOX_LIMIT_REACHED = 'sandbox_limit_reached';

/** For each account. The sandbox shares the ledger's disk, and a full disk would stop real invoices. */
const DAILY_BYTES_MAX = 200_000_000;
/** An input costs its row and its outcome, however small it is. */
const ROW_BYTES = 1000;

interface Allowance {
  refusal(): InvoiceError | undefined;
  count(bodyBytes: number): void;
  store(): Promise<void>;
}

export async function openAllowance(tx: Tx, account: string): Promise<Allowance> {
  const id = counterId(`sandbox/${account}`, 'day', tx.nowMs);
  const { endMs } = spanOf('day', tx.nowMs);
  let usedBytes = (await readUnexpired(tx, 'quota_counts', [id], tx.nowMs)).get(id)?.count ?? 0;
  return {
    refusal() {
      if (usedBytes < DAILY_BYTES_MAX) return undefined;
      const message = `Test keys of one account may store ${DAILY_BYTES_MAX / 1e6} MB a day. Go on after midnight UTC.`;
      return { code: SANDBOX_LIMIT_REACHED, message, details: { retry_at: isoTime(endMs) } };
    },
    count(bodyBytes) {
      usedBytes += ROW_BYTES + bodyBytes;
    },
    store: () => putRows(tx, 'quota_counts', [{ id, count: usedBytes, expires_at_ms: endMs }]),
  };
}
