import { legalDeadlineMs } from '@ksef-pipeline/invoice/deadline';
import { verificationUrl } from '@ksef-pipeline/invoice/qr-links';
import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import type { SandboxEntry } from '@ksef-pipeline/ledger/accounts/sandbox';
import { errorOf } from '@ksef-pipeline/ledger/invoices/status';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import type { Outcome } from '../outcome/outcome.ts';
import { isoTime } from '../timing/iso-time.ts';
import { MAGIC_BUYERS } from './magic-buyers.ts';

type Verdict = Pick<Outcome, 'status' | 'error'>;

const REJECTION: Verdict = {
  status: 'rejected',
  error: { code: '450', message: 'The sandbox rejects every invoice to this buyer.', details: { ksef_code: 450 } },
};

/** `earlier` are the account's sandbox invoices with this one's number or `client_ref`. */
export function failureOf(invoice: InvoiceRow, earlier: SandboxEntry[]): Verdict | undefined {
  if (invoice.status === 'invalid') return { status: 'invalid', error: errorOf(invoice) };
  const rivals = earlier.filter(
    (row) => row.error_code === null && row.seller_nip === invoice.seller_nip && row.hash !== invoice.hash,
  );
  const byRef = rivals.find((row) => row.client_ref !== null && row.client_ref === invoice.client_ref);
  const rival =
    byRef ?? rivals.find((row) => row.invoice_number === invoice.invoice_number && row.kind === invoice.kind);
  if (!rival) return invoice.buyer_id === MAGIC_BUYERS.rejected ? REJECTION : undefined;
  const [code, field] = byRef ? ['client_ref_reused', 'client_ref'] : ['duplicate_number', 'number'];
  const message = `Other bytes are in the sandbox under this ${field}. Give this invoice its own.`;
  const details = { original_ksef_number: rival.ksef_number, original_hash: rival.hash };
  return { status: 'conflict', error: { code, message, details } };
}

/** Links name the test environment, and no seller's certificate ever signs for a test key. */
export function simulatedOutcome(invoice: InvoiceRow, failure: Verdict | undefined, nowMs: number): Outcome {
  const { status, error } = failure ?? {
    status: invoice.buyer_id === MAGIC_BUYERS.waiting ? 'queued' : 'accepted',
    error: null,
  };
  const { seller_nip: sellerNip, issue_date: issueDate, hash } = invoice;
  const isAccepted = status === 'accepted';
  const isOffline = invoice.offline || (status === 'queued' && invoice.offline_fallback);
  const link =
    status !== 'invalid' && sellerNip && issueDate
      ? verificationUrl({ environment: 'test', sellerNip, issueDate, hash })
      : null;
  const deadlineMs = issueDate && !isAccepted ? legalDeadlineMs(issueDate, [], nowMs) : null;
  return {
    id: String(invoice.id),
    client_ref: invoice.client_ref,
    source: invoice.source,
    status,
    seller_nip: sellerNip,
    invoice_number: invoice.invoice_number,
    hash,
    ksef_number: isAccepted ? madeUpNumber(invoice, nowMs) : null,
    accepted_at: isAccepted ? isoTime(nowMs) : null,
    lane: status === 'invalid' || status === 'conflict' ? null : invoice.urgent ? 'online' : 'batch',
    invoicing_mode: isAccepted ? (isOffline ? 'offline' : 'online') : null,
    session_reference: null,
    verification_url: link,
    certificate_url: link && isOffline ? new URL(`/certificate/sandbox/${invoice.id}`, link).href : null,
    deadline: isoTime(deadlineMs),
    error,
  };
}

/** Shaped as KSeF's, with its CRC-8, so that a producer's own checks pass. Equal bytes get equal numbers. */
function madeUpNumber({ seller_nip, hash }: InvoiceRow, nowMs: number): string {
  const serial = Buffer.from(hash, 'base64').toString('hex', 0, 6);
  const text = `${seller_nip}-${warsawDate(nowMs).replaceAll('-', '')}-${serial}`.toUpperCase();
  let crc = 0;
  for (const byte of Buffer.from(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x80 ? 0x07 : 0)) & 0xff;
  }
  return `${text}-${Buffer.of(crc).toString('hex').toUpperCase()}`;
}
