import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import type { QuotaRefusal } from '../intake/admission.ts';

export type Counted = Pick<InvoiceRow, 'account' | 'buyer_id' | 'urgent' | 'channel' | 'source'>;

/** One quota, for the length of a transaction. An invoice is counted only if no quota refuses it. */
export interface Counter {
  refusal(invoice: Counted): QuotaRefusal | undefined;
  count(invoice: Counted): void;
  store(): Promise<void>;
}

/** When an invoice that was held for want of a counter is looked at again. */
export const RECOUNT_AFTER_MS = 60_000;
