import type { InvoiceDetail } from '@ksef-pipeline/engine/operate/detail';
import type { ListedInvoice } from '@ksef-pipeline/engine/operate/search';
import { printable, table } from '../report/text.ts';
import { type Columns, factsText, fields } from './listing.ts';

export const INVOICE_TABLE: Columns<ListedInvoice> = {
  Id: ({ id }) => id,
  Received: ({ received_at }) => `${received_at.slice(0, 19)}Z`,
  Seller: ({ context }) => context,
  Number: ({ invoice_number }) => invoice_number,
  Status: ({ status }) => status,
  'KSeF number or error': ({ ksef_number, error }) => ksef_number ?? error?.code ?? null,
};

export const INVOICE_CSV: Columns<ListedInvoice> = {
  ...fields<ListedInvoice>('id', 'status', 'seller_nip', 'invoice_number', 'issue_date', 'ksef_number', 'client_ref'),
  ...fields<ListedInvoice>('received_at', 'accepted_at', 'deadline', 'lane', 'invoicing_mode', 'session_reference'),
  ...fields<ListedInvoice>('context', 'account', 'source', 'hash', 'verification_url'),
  error_code: ({ error }) => error?.code ?? null,
  error_message: ({ error }) => error?.message ?? null,
};

const DETAILS: Columns<InvoiceDetail> = {
  ...INVOICE_CSV,
  ...fields<InvoiceDetail>('certificate_url', 'channel', 'form', 'kind', 'buyer_id', 'size_bytes', 'retry_at'),
  batch: ({ batch }) => batch?.id ?? null,
  same_bytes: ({ same_bytes }) => same_bytes.join(', '),
};

export function invoiceText(invoice: InvoiceDetail): string {
  const history = invoice.history.map(({ at, event, note, who }) => [
    at,
    event,
    printable(who ? `by ${who}` : (note ?? '')),
  ]);
  return `${factsText(DETAILS, invoice)}\n${table(history)}`;
}
