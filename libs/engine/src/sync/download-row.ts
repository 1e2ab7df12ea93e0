import type { InvoiceMetadata } from '@ksef-pipeline/ksef/downloads';
import type { DownloadRow } from '@ksef-pipeline/ledger/migrations/005-downloads';
import { isoTime } from '../timing/iso-time.ts';
import { type Role, rolesIn } from './roles.ts';

/** A downloaded invoice, as commands, the API, Kafka and webhooks show it. */
export interface Download {
  ksef_number: string;
  context: string;
  roles: Role[];
  invoice_number: string;
  issue_date: string;
  /** When it got its KSeF number, which in law is when the buyer received it. */
  received_at: string;
  stored_at: string;
  seller_nip: string;
  seller_name: string | null;
  buyer_id: string | null;
  buyer_name: string | null;
  net_amount: number;
  /** In PLN, whatever the currency. */
  vat_amount: number;
  gross_amount: number;
  currency: string;
  form: string;
  kind: string;
  invoicing_mode: 'online' | 'offline' | null;
  self_billed: boolean;
  has_attachment: boolean;
  hash: string;
  /** False while KSeF has listed the invoice and not yet given its XML. */
  has_xml: boolean;
}

/** Metadata says `FA (3)` and `KorZal` where an invoice, and so the ledger, says `FA(3)` and `KOR_ZAL`. */
export function ledgerSpelling({
  form,
  invoiceType,
  invoiceNumber,
}: InvoiceMetadata): Pick<DownloadRow, 'form' | 'kind' | 'invoice_number'> {
  return {
    form: form.replaceAll(' ', ''),
    kind: invoiceType.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toUpperCase(),
    invoice_number: invoiceNumber.replace(/[ \t\r\n]+/g, ' ').replace(/^ | $/g, ''),
  };
}

/** A row that awaits its id and its XML. */
export function downloadRow(invoice: InvoiceMetadata, context: string, roles: number, nowMs: number): DownloadRow {
  const { form, kind, invoice_number } = ledgerSpelling(invoice);
  return {
    id: 0,
    context,
    ksef_number: invoice.ksefNumber,
    roles,
    hash: invoice.hash,
    invoice_number,
    issue_date: invoice.issueDate,
    received_at_ms: invoice.acceptedAtMs,
    stored_at_ms: invoice.storedAtMs,
    listed_at_ms: nowMs,
    seller_nip: invoice.sellerNip,
    seller_name: invoice.sellerName,
    buyer_id: invoice.buyerId,
    buyer_name: invoice.buyerName,
    names: `${invoice.sellerName ?? ''}\n${invoice.buyerName ?? ''}`.toLowerCase(),
    net_amount: String(invoice.netAmount),
    vat_amount: String(invoice.vatAmount),
    gross_amount: String(invoice.grossAmount),
    currency: invoice.currency,
    invoicing_mode: invoice.mode,
    form,
    kind,
    self_billed: invoice.isSelfInvoicing ? 1 : 0,
    has_attachment: invoice.hasAttachment ? 1 : 0,
    bundle: null,
    retry_at_ms: null,
  };
}

export function renderDownload(row: DownloadRow): Download {
  return {
    ksef_number: row.ksef_number,
    context: row.context,
    roles: rolesIn(row.roles),
    invoice_number: row.invoice_number,
    issue_date: row.issue_date,
    received_at: isoTime(row.received_at_ms),
    stored_at: isoTime(row.stored_at_ms),
    seller_nip: row.seller_nip,
    seller_name: row.seller_name,
    buyer_id: row.buyer_id,
    buyer_name: row.buyer_name,
    net_amount: Number(row.net_amount),
    vat_amount: Number(row.vat_amount),
    gross_amount: Number(row.gross_amount),
    currency: row.currency,
    form: row.form,
    kind: row.kind,
    invoicing_mode: row.invoicing_mode,
    self_billed: row.self_billed === 1,
    has_attachment: row.has_attachment === 1,
    hash: row.hash,
    has_xml: row.bundle !== null,
  };
}
