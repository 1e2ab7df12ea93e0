import { type InvoiceError, type InvoiceStatus, isFinal, STATUSES } from '@ksef-pipeline/ledger/invoices/status';

export { isFinal, STATUSES };
export type Status = InvoiceStatus;
export type OutcomeError = InvoiceError;

/** What became of one input, as users see it. Times are ISO 8601. */
export interface Outcome {
  id: string;
  client_ref: string | null;
  source: string | null;
  status: Status;
  seller_nip: string | null;
  invoice_number: string | null;
  hash: string;
  ksef_number: string | null;
  accepted_at: string | null;
  lane: 'batch' | 'online' | null;
  invoicing_mode: 'online' | 'offline' | null;
  session_reference: string | null;
  verification_url: string | null;
  certificate_url: string | null;
  deadline: string | null;
  error: OutcomeError | null;
}
