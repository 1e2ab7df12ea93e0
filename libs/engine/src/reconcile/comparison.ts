import { hash } from 'node:crypto';
import { nipOf } from '@ksef-pipeline/invoice/nip';
import { warsawDayEndMs, warsawDayStartMs } from '@ksef-pipeline/invoice/warsaw-time';
import type { InvoiceMetadata } from '@ksef-pipeline/ksef/downloads';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { groupBy, slices } from '@ksef-pipeline/ledger/bulk';
import { readByKsefNumbers, readBySameBytes } from '@ksef-pipeline/ledger/downloads/reconciliations';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { isFinal } from '@ksef-pipeline/ledger/invoices/status';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { ledgerSpelling } from '../sync/download-row.ts';
import type { Reader } from '../sync/reader.ts';
import type { Role } from '../sync/roles.ts';
import { readShare } from '../sync/share.ts';
import { isoTime } from '../timing/iso-time.ts';
import { adopt } from './adopt.ts';
import type { Expected, Period } from './expected.ts';
import { type Difference, listedDifference, type Reconciliation, unlistedDifference } from './report.ts';
import { scanMetadata } from './scan.ts';

export interface ComparisonOptions extends Period {
  adopt: boolean;
  /** Given the differences a few at a time, so that none need be kept. */
  onDifferences(differences: Difference[]): Promise<void>;
}

/** KSeF stores an invoice some time after numbering it, so one numbered this near the scan's end may lie beyond it. */
const STORED_WITHIN_MS = HOUR_MS;
const DOWNLOADS_MAX = 10;
const NO_SUCH_INVOICE = 21164;
const NOT_AVAILABLE_YET = 21165;

/** One context's ledger against KSeF's metadata, for one period. */
export class Comparison {
  readonly #reader: Reader;
  readonly #expected: Expected;
  readonly #options: ComparisonOptions;
  readonly #endMs: number;
  readonly #differences = { missing_in_ksef: 0, hash_differs: 0, status_differs: 0, never_sent: 0 };
  readonly #counts = { matched: 0, too_recent: 0, issued_by_buyers: 0, adopted: 0 };
  #downloads = 0;

  constructor(reader: Reader, expected: Expected, options: ComparisonOptions) {
    this.#reader = reader;
    this.#expected = expected;
    this.#options = options;
    this.#endMs = warsawDayEndMs(options.to);
  }

  async run(): Promise<Reconciliation> {
    const { from, to } = this.#options;
    const roles = [...this.#expected.roles];
    const untilMs = Math.max(this.#endMs, this.#expected.lastAcceptedAtMs) + STORED_WITHIN_MS;
    const range = { fromMs: warsawDayStartMs(from), untilMs };
    let throughMs = untilMs;
    for (const role of roles) {
      const reachedMs = await scanMetadata(this.#reader, role, range, (listed) => this.#compare(role, listed));
      throughMs = Math.min(throughMs, reachedMs);
    }
    for (const ids of slices(this.#expected.unseenIds(), 500)) {
      await this.#judgeUnlisted(await readInvoices(this.#reader.core.ledger, ids), throughMs);
    }
    const checked_through = isoTime(Math.min(throughMs, this.#endMs));
    const { context } = this.#reader;
    return { context, from, to, roles, checked_through, ...this.#counts, differences: this.#differences };
  }

  async #compare(role: Role, listed: InvoiceMetadata[]): Promise<void> {
    const { context, core } = this.#reader;
    const numbers = listed.map((invoice) => invoice.ksefNumber);
    const known = groupBy(await readByKsefNumbers(core.ledger, numbers), (own) => own.ksef_number);
    const differences: Difference[] = [];
    const strangers: InvoiceMetadata[] = [];
    for (const invoice of listed) {
      const rows = known.get(invoice.ksefNumber);
      for (const own of rows?.filter(({ id }) => this.#expected.see(id)) ?? []) {
        if (own.hash === invoice.hash) this.#counts.matched += 1;
        else differences.push(listedDifference('hash_differs', context, invoice, own));
      }
      // Going by the date of storage, adjoining periods leave no stranger out.
      if (rows || invoice.storedAtMs >= this.#endMs) continue;
      if (isInOurName(invoice, role, nipOf(context))) strangers.push(invoice);
      else if (role === 'seller') this.#counts.issued_by_buyers += 1;
    }
    await this.#report([...differences, ...(await this.#judgeStrangers(strangers))]);
  }

  /** For invoices in our name whose KSeF number the ledger lacks. */
  async #judgeStrangers(strangers: InvoiceMetadata[]): Promise<Difference[]> {
    const { context, core } = this.#reader;
    const keys = strangers.map((invoice) => {
      const { invoice_number } = ledgerSpelling(invoice);
      return { invoice_number, seller_nip: invoice.sellerNip, hash: invoice.hash };
    });
    const sameBytes = new Map((await readBySameBytes(core.ledger, keys)).map((own) => [own.hash, own]));
    const differences: Difference[] = [];
    for (const invoice of strangers) {
      const own = sameBytes.get(invoice.hash);
      if (!own) continue;
      if (!isFinal(own.status) || own.ksef_number === invoice.ksefNumber) this.#counts.too_recent += 1;
      else differences.push(listedDifference('status_differs', context, invoice, own));
    }
    const unsent = strangers.filter((invoice) => !sameBytes.has(invoice.hash));
    const adopts = this.#options.adopt && unsent.length > 0;
    const adopted = adopts ? await core.ledger.write((tx) => adopt(tx, context, unsent)) : undefined;
    for (const invoice of unsent) {
      const id = adopted?.get(invoice.ksefNumber);
      const own = id === undefined ? undefined : { id: String(id), status: 'accepted', adopted: true };
      differences.push({ ...listedDifference('never_sent', context, invoice), ...own });
    }
    return differences;
  }

  /** For accepted invoices that KSeF did not list. A download tells a lost one from one that is not stored yet. */
  async #judgeUnlisted(invoices: InvoiceRow[], throughMs: number): Promise<void> {
    const differences: Difference[] = [];
    for (const own of invoices) {
      const acceptedAtMs = own.accepted_at_ms ?? own.settled_at_ms ?? 0;
      const held = acceptedAtMs < throughMs ? await this.#download(own.ksef_number as string) : 'not yet';
      if (held === 'not yet' || (held === 'not asked' && acceptedAtMs > throughMs - STORED_WITHIN_MS)) {
        this.#counts.too_recent += 1;
      } else if (typeof held === 'string') differences.push(unlistedDifference(own, null));
      else if (held.hash === own.hash) this.#counts.matched += 1;
      else differences.push(unlistedDifference(own, held.hash));
    }
    await this.#report(differences);
  }

  async #download(ksefNumber: string): Promise<{ hash: string } | 'absent' | 'not yet' | 'not asked'> {
    const reader = this.#reader;
    if (++this.#downloads > DOWNLOADS_MAX || (await readShare(reader, 'invoiceDownload')).left === 0)
      return 'not asked';
    const answer = await reader.ask('invoiceDownload', (call) => reader.ksef.downloadInvoice(ksefNumber, call));
    if (answer.kind === 'done') return { hash: hash('sha256', answer.value, 'base64') };
    return answer.code === NO_SUCH_INVOICE ? 'absent' : answer.code === NOT_AVAILABLE_YET ? 'not yet' : 'not asked';
  }

  async #report(differences: Difference[]): Promise<void> {
    for (const { kind, adopted } of differences) {
      if (adopted) this.#counts.adopted += 1;
      else this.#differences[kind] += 1;
    }
    if (differences.length > 0) await this.#options.onDifferences(differences);
  }
}

/** Whether this NIP is the one that issues the invoice. It holds in one role at most, so none is reported twice. */
function isInOurName(invoice: InvoiceMetadata, role: Role, nip: string): boolean {
  const buyerIssues = invoice.isSelfInvoicing || invoice.form.startsWith('FA_RR');
  if (role === 'seller') return !buyerIssues || invoice.buyerId === nip;
  if (invoice.sellerNip === nip) return false;
  return buyerIssues ? role === 'buyer' : role === 'authorized';
}
