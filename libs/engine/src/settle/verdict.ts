import type { InvoiceStatus, UpoEntry } from '@ksef-pipeline/ksef/ksef';
import { DUPLICATE_CHECK, errorColumns } from '@ksef-pipeline/ledger/invoices/status';
import type { Change } from '@ksef-pipeline/ledger/invoices/transition';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { retried } from './requeue.ts';

/** What KSeF said of the original when it called an invoice a duplicate. */
export interface DuplicateDetails {
  original_session: string | null;
  original_ksef_number: string | null;
}

const PENDING = [100, 150];
const SUCCESS = 200;
const DUPLICATE = 440;
const REMEDIES: Record<number, string> = {
  410: 'The credentials may not issue it. Grant the permission and replay it, or send it again with another `context`.',
  415: 'Attachments must first be enabled for the company in e-Urząd Skarbowy; then replay it.',
  430: 'Mend the file and send it again.',
  450: 'Mend the invoice and send it again.',
};
/** The session, our encryption or KSeF itself failed. */
const NO_VERDICT = [405, 435, 500, 550];

export function isPending(status: InvoiceStatus): boolean {
  return PENDING.includes(status.code) || (status.code === SUCCESS && status.ksefNumber === null);
}

export function accepted(entry: Omit<UpoEntry, 'hash' | 'acceptedAtMs'> & { acceptedAtMs: number | null }): Change {
  const { ksefNumber, acceptedAtMs, mode } = entry;
  return { status: 'accepted', ksef_number: ksefNumber, accepted_at_ms: acceptedAtMs, invoicing_mode: mode };
}

/** The claim on its bytes stays, so that only `replay` sends them again. */
export function rejected(invoice: InvoiceRow, ksefCode: number, said: string[], remedy: string): Change {
  const message = `KSeF refused it with ${ksefCode}: ${said.map(asSentence).join(' ')} ${remedy}`;
  const details = { ksef_code: ksefCode, ksef_details: said };
  return { status: 'rejected', claim: invoice.hash, ...errorColumns({ code: String(ksefCode), message, details }) };
}

/** What a status that is no longer pending means for the invoice. Only 200 with a number is success. */
export function verdictOf(status: InvoiceStatus, invoice: InvoiceRow, nowMs: number): Change {
  const { code, ksefNumber } = status;
  const said = [status.description, ...status.details];
  if (code === SUCCESS && ksefNumber !== null) return accepted({ ...status, ksefNumber });
  if (code === DUPLICATE) {
    const message = 'KSeF already holds an invoice with this number. It is being compared with this one.';
    const details = { original_session: status.originalSession, original_ksef_number: status.originalKsefNumber };
    return {
      status: 'held',
      attempts: 0,
      retry_at_ms: nowMs,
      ...errorColumns({ code: DUPLICATE_CHECK, message, details }),
    };
  }
  const remedy = REMEDIES[code];
  if (remedy) return rejected(invoice, code, said, remedy);
  if (NO_VERDICT.includes(code)) return retried(invoice, `KSeF answered ${code}: ${said.join(' ')}`, nowMs);
  return unknownVerdict(`KSeF answered ${code} (${said.join(' ')}), a code that this release does not know.`, code);
}

function asSentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

export function unknownVerdict(what: string, ksefCode: number): Change {
  const message = `${what} Look the invoice up in KSeF, or \`replay\` it: KSeF will not register it twice.`;
  return { status: 'held', ...errorColumns({ code: 'unknown_status', message, details: { ksef_code: ksefCode } }) };
}
