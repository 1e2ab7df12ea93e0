import { hash } from 'node:crypto';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { groupBy, slices } from '@ksef-pipeline/ledger/bulk';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { DUPLICATE_CHECK, errorColumns, errorOf } from '@ksef-pipeline/ledger/invoices/status';
import type { Change } from '@ksef-pipeline/ledger/invoices/transition';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { reviseSessions } from '@ksef-pipeline/ledger/sessions';
import { conclude, currentOf } from '../intake/readmit.ts';
import { findOriginals } from '../reconcile/originals.ts';
import type { Sender } from '../send/sender.ts';
import { type Ask, fetchList, fetchUpo } from './session-reads.ts';
import { accepted, type DuplicateDetails } from './verdict.ts';

export const ORIGINAL_UNREADABLE = 'original_unreadable';

/** What KSeF holds under a number. */
export interface Original {
  hash: string;
  ksefNumber: string;
  acceptedAtMs: number | null;
  mode: 'online' | 'offline' | null;
  session: string | null;
}

interface Duplicate {
  invoice: InvoiceRow;
  details: DuplicateDetails;
}

const UNREADABLE_FOR_MS = HOUR_MS;
const BUSY_FOR_MS = 60_000;
/** After so many rounds the original's session is given up for a download, and then the hold is made known. */
const SESSION_TRIES = 3;
const CHECK_TRIES = 10;
/** Past this many sessions or downloads, an export of KSeF's metadata is the cheaper way. */
const ONE_BY_ONE_MAX = 10;

export function isDuplicateHold({ status, error_code }: InvoiceRow): boolean {
  return status === 'held' && (error_code === DUPLICATE_CHECK || error_code === ORIGINAL_UNREADABLE);
}

/**
 * Settles invoices that KSeF called duplicates by comparing content: the same bytes are accepted under the original's
 * number, and other bytes are a conflict. One UPO serves all whose originals share a session.
 */
export class DuplicateCheck {
  readonly #sender: Sender;
  /** The last session read, since its duplicates come in several rounds. */
  #lastRead: { session: string; originals: Map<string, Original> } | undefined;
  #lastExported = new Map<string, Original>();
  /** Whether a call in this step failed in a way that will pass. */
  #wasBusy = false;

  constructor(sender: Sender) {
    this.#sender = sender;
  }

  async settle(invoices: InvoiceRow[]): Promise<void> {
    const duplicates = invoices.map((invoice) => ({
      invoice,
      details: errorOf(invoice)?.details as unknown as DuplicateDetails,
    }));
    const sessionOf = ({ details }: Duplicate): string | null => details.original_session;
    const isScattered = groupBy(duplicates, sessionOf).size > ONE_BY_ONE_MAX;
    const left: Duplicate[] = [];
    for (const [session, group] of groupBy(isScattered ? await this.#export(duplicates) : duplicates, sessionOf)) {
      this.#wasBusy = false;
      const originals = session === null ? new Map<string, Original>() : await this.#readSession(session, group.length);
      const changes: [InvoiceRow, Change][] = [];
      for (const duplicate of group) {
        const original = originals.get(duplicate.details.original_ksef_number ?? duplicate.invoice.hash);
        if (original) changes.push([duplicate.invoice, compared(duplicate.invoice, original)]);
        else if (this.#wasBusy && duplicate.invoice.attempts < SESSION_TRIES)
          changes.push([duplicate.invoice, this.#later(duplicate)]);
        else left.push(duplicate);
      }
      await this.#store(changes);
    }
    await this.#download(!isScattered && left.length > ONE_BY_ONE_MAX ? await this.#export(left) : left);
  }

  /** Drops what was kept for the next round. */
  forget(): void {
    this.#lastRead = undefined;
    this.#lastExported = new Map();
  }

  readonly #ask: Ask = async (call) => {
    const result = await this.#sender.access.call(call, { mayBeDenied: true, waitMaxMs: BUSY_FOR_MS });
    if (
      result.kind === 'denied' ? result.reason !== 'permission' : result.kind !== 'done' && result.kind !== 'refused'
    ) {
      this.#wasBusy = true;
    }
    return result;
  };

  /** The session's accepted invoices, by KSeF number and by hash. */
  async #readSession(session: string, wanted: number): Promise<Map<string, Original>> {
    if (this.#lastRead?.session === session) return this.#lastRead.originals;
    const originals = new Map<string, Original>();
    const status = await this.#ask((options) => this.#sender.ksef.sessionStatus(session, options));
    if (status.kind !== 'done') return originals;
    const upo = await fetchUpo(this.#sender, this.#ask, session, status.value);
    // An online session that is still open has no UPO. Its list is read unless downloads would be fewer calls.
    const isListCheaper = (status.value.invoiceCount ?? 0) / 1000 <= wanted;
    const entries = upo ?? (isListCheaper ? await fetchList(this.#sender, this.#ask, session, false) : []);
    for (const { hash, ksefNumber, acceptedAtMs, mode } of entries) {
      if (ksefNumber === null) continue;
      const original = { hash, ksefNumber, acceptedAtMs, mode, session };
      originals.set(ksefNumber, original).set(hash, original);
    }
    if (upo) this.#lastRead = { session, originals };
    return originals;
  }

  /** Settles those whose originals an export shows, whatever their sessions, and gives back the rest. */
  async #export(duplicates: Duplicate[]): Promise<Duplicate[]> {
    const { context, core, halted, ksef } = this.#sender;
    const numberOf = ({ details }: Duplicate): string => details.original_ksef_number ?? '';
    const known = this.#lastExported;
    const unknown = duplicates.map(numberOf).filter((number) => number !== '' && !known.has(number));
    if (unknown.length > 0) {
      this.#lastExported = await findOriginals({ core, context, ksef, signal: halted }, this.#ask, unknown);
    }
    const changes: [InvoiceRow, Change][] = [];
    const left: Duplicate[] = [];
    for (const duplicate of duplicates) {
      const { invoice, details } = duplicate;
      const original = known.get(numberOf(duplicate)) ?? this.#lastExported.get(numberOf(duplicate));
      if (original) changes.push([invoice, compared(invoice, { ...original, session: details.original_session })]);
      else left.push(duplicate);
    }
    await this.#store(changes);
    return left;
  }

  /** The last resort, for an original that its session does not show: KSeF sometimes names the wrong one. */
  async #download(duplicates: Duplicate[]): Promise<void> {
    const unsettled: [InvoiceRow, Change][] = [];
    let refusal: string | undefined;
    this.#wasBusy = false;
    for (const duplicate of duplicates) {
      const { invoice, details } = duplicate;
      const ksefNumber = details.original_ksef_number;
      let reason =
        refusal ?? (ksefNumber === null ? 'KSeF did not give its number' : 'KSeF is busy, or the budget is spent');
      if (ksefNumber !== null && !this.#wasBusy && refusal === undefined) {
        const result = await this.#ask((options) => this.#sender.ksef.downloadInvoice(ksefNumber, options));
        if (result.kind === 'done') {
          const found = { hash: hash('sha256', result.value, 'base64'), acceptedAtMs: null, mode: null, session: null };
          await this.#store([[invoice, compared(invoice, { ...found, ksefNumber })]]);
          continue;
        }
        if (result.kind === 'denied') refusal = result.message;
        if (result.kind !== 'throttled') reason = result.message;
      }
      const mayPass = this.#wasBusy && invoice.attempts < CHECK_TRIES;
      unsettled.push([invoice, mayPass ? this.#later(duplicate) : this.#unreadable(duplicate, reason)]);
    }
    await this.#store(unsettled);
  }

  #later({ invoice }: Duplicate): Change {
    const { error_code, error, attempts } = invoice;
    return {
      status: 'held',
      error_code,
      error,
      attempts: attempts + 1,
      retry_at_ms: this.#sender.core.clock.nowMs() + BUSY_FOR_MS,
    };
  }

  #unreadable({ details }: Duplicate, reason: string): Change {
    const message =
      `KSeF already holds an invoice with this number (${details.original_ksef_number}), and it could not be read ` +
      `to compare the two: ${reason}. Reading it needs the InvoiceRead permission; it is tried again every hour.`;
    const error = errorColumns({ code: ORIGINAL_UNREADABLE, message, details: { ...details } });
    return { status: 'held', retry_at_ms: this.#sender.core.clock.nowMs() + UNREADABLE_FOR_MS, ...error };
  }

  async #store(changes: [InvoiceRow, Change][]): Promise<void> {
    for (const slice of slices(changes, 1000)) {
      const wanted = new Map(slice.map(([invoice, to]) => [invoice.id, to]));
      await this.#sender.write(async (tx) => {
        const invoices = (await readInvoices(tx, [...wanted.keys()])).filter(isDuplicateHold);
        const moves = invoices.map((invoice) => ({
          invoice: currentOf(invoice),
          to: wanted.get(invoice.id) as Change,
        }));
        await conclude(this.#sender.core, tx, moves);
        const ended = invoices.filter((invoice) => wanted.get(invoice.id)?.status !== 'held');
        await reviseSessions(tx, [...new Set(ended.flatMap((invoice) => invoice.session_id ?? []))]);
      });
    }
  }
}

function compared(invoice: InvoiceRow, original: Original): Change {
  if (original.hash === invoice.hash) return { ...accepted(original), original_session: original.session };
  const message =
    `KSeF holds other bytes under the number ${invoice.invoice_number}. ` +
    'Give this one a new number, or issue a correction.';
  const details = { original_ksef_number: original.ksefNumber, original_hash: original.hash };
  // It keeps its claim on the number, and so tells later invoices that the number is taken.
  return { status: 'conflict', ...errorColumns({ code: 'duplicate_number', message, details }) };
}
