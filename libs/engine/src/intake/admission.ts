import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { readByDigest, readInvoices, readOriginals, readOwners } from '@ksef-pipeline/ledger/invoices/claims';
import {
  errorColumns,
  errorOf,
  type InvoiceError,
  isFinal,
  RIVAL_PENDING,
} from '@ksef-pipeline/ledger/invoices/status';
import type { Change } from '@ksef-pipeline/ledger/invoices/transition';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { firstQueue } from '../send/queues.ts';
import { Claims, claimOf, inputDigest } from './claims.ts';

export const ISSUED_TOO_EARLY = 'issued_too_early';
export const CORRECTION_REFERENCE = 'correction_reference';

const ORIGINAL_RECHECK_MS = HOUR_MS;

/** A quota's answer. `retryAtMs` is when to ask again, or null if only a person can help. */
export interface QuotaRefusal {
  error: InvoiceError;
  retryAtMs: number | null;
}

/** Counts invoices as they are let in, inside the transaction that records them. */
export interface Quota {
  /** Why the input's account may not send it at all. Asked before anything is looked up for it. */
  bar(invoice: InvoiceRow): InvoiceError | undefined;
  open(tx: Tx, invoices: InvoiceRow[]): Promise<QuotaCheck>;
}

interface QuotaCheck {
  /** Asked for an invoice that would otherwise be queued; no refusal means that it is counted. */
  admit(invoice: InvoiceRow): QuotaRefusal | undefined;
  store(): Promise<void>;
}

export interface AdmissionRules {
  issuedNotBefore: string | undefined;
  quota: QuotaCheck | undefined;
}

export interface Decision {
  to: Change;
  /** Held invoices that give way to this one. */
  replaces: InvoiceRow[];
  refusal?: QuotaRefusal;
}

/** Reads what the ledger knows of these invoices' numbers, bytes and references. */
export async function loadClaims(
  tx: Tx,
  invoices: InvoiceRow[],
  digests: string[],
  claims = new Claims(),
): Promise<Claims> {
  const valid = invoices.filter((invoice) => invoice.status !== 'invalid');
  const named = valid.flatMap(({ seller_nip, corrects_numbers }) => {
    if (seller_nip === null || corrects_numbers === null) return [];
    return (JSON.parse(corrects_numbers) as string[]).map((invoice_number) => ({ seller_nip, invoice_number }));
  });
  const stored = [await readOwners(tx, valid), await readOriginals(tx, named), await readByDigest(tx, digests)];
  const pointedTo = await readInvoices(
    tx,
    stored.flat().flatMap((row) => row.twin_of ?? []),
  );
  for (const row of [...stored.flat(), ...pointedTo]) claims.add(row);
  return claims;
}

/** What becomes of a valid invoice, new or looked at again, given who owns what. It changes nothing but the quota. */
export function decide(invoice: InvoiceRow, claims: Claims, rules: AdmissionRules, nowMs: number): Decision {
  const refOwner = claims.refOwner(invoice);
  const refRival = refOwner?.hash === invoice.hash ? undefined : refOwner;
  if (refRival && !givesWay(refRival)) return { to: lose(invoice, refRival, 'client_ref_reused'), replaces: [] };

  const replaces = refRival ? [refRival] : [];
  const ref_claim = invoice.client_ref !== null && refOwner === refRival ? invoice.account : null;
  const bytesOwner = claims.bytesOwner(invoice);
  if (bytesOwner) {
    const hasFailed = isFinal(bytesOwner.status) && bytesOwner.status !== 'accepted';
    const twin = { status: 'twin', twin_of: bytesOwner.id, segment_id: null } as const;
    return { to: { ...unclaimed(invoice), ...twin, ref_claim: hasFailed ? null : ref_claim }, replaces };
  }

  const rival = claims.numberOwner(invoice);
  // The very bytes that another tool registered are sent, for KSeF to confirm.
  const isOriginal = rival !== undefined && registeredAs(rival)?.original_hash === invoice.hash;
  if (rival && !isOriginal && !(givesWay(rival) && isKin(rival, invoice)))
    return { to: lose(invoice, rival, 'duplicate_number'), replaces: [] };
  if (rival && !isOriginal && rival !== refRival) replaces.push(rival);

  const claim = isOriginal ? invoice.hash : claimOf(invoice);
  const hold = holdFor(invoice, claims, rules, nowMs);
  if (hold) return { to: { ...hold, claim, ref_claim }, replaces };
  const refusal = rules.quota?.admit(invoice);
  if (!refusal) return { to: { status: 'queued', queue: firstQueue(invoice), claim, ref_claim }, replaces };
  const to: Change = { status: 'held', ...errorColumns(refusal.error), retry_at_ms: refusal.retryAtMs };
  return { to: { ...to, claim, ref_claim }, replaces, refusal };
}

/** What becomes of a held invoice whose mended version has come. */
export function replacedBy(held: InvoiceRow, mended: InvoiceRow): Change {
  const message = 'It was never sent: a mended invoice took its place.';
  const error = errorColumns({ code: 'replaced', message, details: { replaced_by: String(mended.id) } });
  return { status: 'cancelled', claim: held.hash, ref_claim: null, waits_for: null, retry_at_ms: null, ...error };
}

/** These were held so that the producer could mend them. */
function givesWay({ status, error_code }: InvoiceRow): boolean {
  return status === 'held' && (error_code === CORRECTION_REFERENCE || error_code === ISSUED_TOO_EARLY);
}

/** What KSeF holds under the owner's number: the owner itself, or the invoice that KSeF put in conflict with it. */
function registeredAs(owner: InvoiceRow): InvoiceError['details'] | undefined {
  if (owner.status === 'accepted') return { original_ksef_number: owner.ksef_number, original_hash: owner.hash };
  return owner.status === 'conflict' ? errorOf(owner)?.details : undefined;
}

/** A buyer may bill in any seller's name, and must not replace the invoices that others sent, nor learn their numbers. */
function isKin(a: InvoiceRow, b: InvoiceRow): boolean {
  return a.context === b.context || a.account === b.account;
}

function unclaimed(invoice: InvoiceRow): Partial<InvoiceRow> {
  return { claim: null, ref_claim: null, input_digest: inputDigest(invoice) };
}

function lose(invoice: InvoiceRow, owner: InvoiceRow, code: 'client_ref_reused' | 'duplicate_number'): Change {
  const byNumber = code === 'duplicate_number';
  const what = byNumber ? `the number ${invoice.invoice_number}` : `the client_ref ${invoice.client_ref}`;
  const registered = registeredAs(owner);
  if (!registered) {
    const message = `Another invoice with ${what} is on its way. This one is sent only if that one fails.`;
    const error = errorColumns({ code: RIVAL_PENDING, message, details: { waits_for: String(owner.id) } });
    return { status: 'held', waits_for: owner.id, ...unclaimed(invoice), ...error };
  }
  const remedy = byNumber ? 'Give this one a new number, or issue a correction.' : 'Give this one its own client_ref.';
  const message = `Other bytes were accepted under ${what}. ${remedy}`;
  const details = owner.context === invoice.context ? registered : null;
  return { status: 'conflict', ...unclaimed(invoice), ...errorColumns({ code, message, details }) };
}

function holdFor(invoice: InvoiceRow, claims: Claims, rules: AdmissionRules, nowMs: number): Change | undefined {
  if (rules.issuedNotBefore !== undefined && (invoice.issue_date ?? '') < rules.issuedNotBefore) {
    const message =
      `It is dated ${invoice.issue_date}, before KSEF_ISSUED_NOT_BEFORE (${rules.issuedNotBefore}). ` +
      'Move that date back, or release it with `replay --release`.';
    return { status: 'held', ...errorColumns({ code: ISSUED_TOO_EARLY, message, details: null }) };
  }
  const original = claims.original(invoice);
  if (!original) return undefined;
  const { invoice_number } = original;
  const ksef_number = original.context === invoice.context ? original.ksef_number : null;
  const message =
    `It corrects ${invoice_number} as an invoice issued outside KSeF, but that invoice goes through KSeF. ` +
    (ksef_number
      ? `Send it again with NrKSeF and NrKSeFFaKorygowanej set to ${ksef_number}.`
      : 'Once the original has its KSeF number, send this one again with that number in NrKSeFFaKorygowanej.') +
    ' An operator may release it unchanged with `replay --release`.';
  const details = { original_invoice_number: invoice_number, original_ksef_number: ksef_number };
  const hold: Change = { status: 'held', ...errorColumns({ code: CORRECTION_REFERENCE, message, details }) };
  if (original.ksef_number) return hold;
  return isFinal(original.status)
    ? { ...hold, retry_at_ms: nowMs + ORIGINAL_RECHECK_MS }
    : { ...hold, waits_for: original.id };
}
