import { nipOf } from '@ksef-pipeline/invoice/nip';
import type { InvoiceError } from '@ksef-pipeline/ledger/invoices/status';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';

/** Each window is off until it is given. */
export interface FloodLimits {
  pauseMs?: number;
  perHour?: number;
  perDay?: number;
}

export type Period = 'day' | 'month' | 'year';

export interface SpendLimit {
  invoices: number;
  period: Period;
  thresholdPercent: number;
}

/** A producer. */
export interface Account {
  name: string;
  /** The contexts that it may use. */
  sellers: string[] | 'all';
  apiRps: number;
  batchMax: number;
  flood: FloodLimits;
  spend?: SpendLimit;
}

export interface Accounts {
  byName: Map<string, Account>;
  /** Invoices a day, across all accounts. */
  dailyLimit?: number;
}

export const SELLER_NOT_ALLOWED = 'seller_not_allowed';
export const BATCH_INVOICES_MAX = 1000;

/**
 * The context must be the account's, and so must one side of the invoice, the buyer being enough for self-billing:
 * an invoice in a stranger's name would take that seller's number in the ledger.
 */
export function sellerBar(
  { name, sellers }: Account,
  { context, seller_nip, buyer_id }: Pick<InvoiceRow, 'context' | 'seller_nip' | 'buyer_id'>,
): InvoiceError | undefined {
  if (sellers === 'all') return undefined;
  const isParty = (seller: string): boolean => [seller_nip, buyer_id].includes(nipOf(seller));
  const hasContext = context === '' || sellers.includes(context);
  if (hasContext && (seller_nip === null || sellers.some(isParty))) return undefined;
  const seller = hasContext ? seller_nip : context;
  const message = `The account ${name} may not send for ${seller}. Ask the operator to add it to the account's sellers.`;
  return { code: SELLER_NOT_ALLOWED, message, details: { seller } };
}
