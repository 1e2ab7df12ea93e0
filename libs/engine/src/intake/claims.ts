import { hash } from 'node:crypto';
import { isFinal } from '@ksef-pipeline/ledger/invoices/status';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';

/** Tells one input from another. Each invalid record is its own, so that its dead letter names its own origin. */
export function inputDigest(row: InvoiceRow): string {
  const origin = row.status === 'invalid' ? [row.source] : null;
  return hash('sha256', JSON.stringify([row.hash, row.account, row.client_ref, row.input_key, origin]), 'base64');
}

/** FA_RR's duplicate key is undocumented, so it claims only its bytes and KSeF decides the rest. */
export function claimOf(row: InvoiceRow): string {
  return row.form === 'FA_RR(1)' || row.kind === null ? row.hash : row.kind;
}

/** Who owns which number, bytes and `client_ref`: the stored rows that matter, and what was decided since. */
export class Claims {
  readonly #byId = new Map<number, InvoiceRow>();
  readonly #byNumber = new Map<string, InvoiceRow[]>();
  readonly #byRef = new Map<string, InvoiceRow>();
  readonly #byDigest = new Map<string, InvoiceRow>();

  /** A row may change after it is added; add it again when it gains a claim. The first object for an id is kept. */
  add(given: InvoiceRow): void {
    const row = this.#byId.get(given.id) ?? given;
    this.#byId.set(row.id, row);
    if (row.claim !== null || row.unresolved) {
      const key = numberKey(row.seller_nip, row.invoice_number);
      const rows = this.#byNumber.get(key);
      if (!rows) this.#byNumber.set(key, [row]);
      else if (!rows.includes(row)) rows.push(row);
    }
    if (row.ref_claim !== null) this.#byRef.set(refKey(row), row);
    if (row.input_digest !== null) this.#byDigest.set(row.input_digest, row);
  }

  /** The earlier row for this very input. */
  earlier(row: InvoiceRow, digest: string): InvoiceRow | undefined {
    const owner = row.status === 'invalid' ? undefined : this.bytesOwner(row);
    const same = owner?.account === row.account && owner.client_ref === row.client_ref;
    return same && owner.input_key === row.input_key ? owner : this.#byDigest.get(digest);
  }

  bytesOwner(row: InvoiceRow): InvoiceRow | undefined {
    return this.#numbered(row, row.invoice_number).find((other) => other.claim !== null && other.hash === row.hash);
  }

  numberOwner(row: InvoiceRow): InvoiceRow | undefined {
    return this.#numbered(row, row.invoice_number).find((other) => other.claim === claimOf(row));
  }

  /** The invoice that this row's `client_ref` stands for already. */
  refOwner(row: InvoiceRow): InvoiceRow | undefined {
    const input = row.client_ref === null ? undefined : this.#byRef.get(refKey(row));
    if (!input || input.id === row.id || input.ref_claim === null) return undefined;
    const owner = this.invoiceOf(input);
    return isFinal(owner.status) && owner.status !== 'accepted' ? undefined : owner;
  }

  /** For an invoice that is given up: its twins' references are free too. */
  freeTwinsOf(id: number): void {
    for (const row of this.#byId.values()) if (row.twin_of === id) row.ref_claim = null;
  }

  /** The row that holds an input's state: its own, or for a twin the first one with those bytes. */
  invoiceOf(input: InvoiceRow): InvoiceRow {
    return (input.twin_of !== null && this.#byId.get(input.twin_of)) || input;
  }

  /** The invoice here that a correction names without its KSeF number: one that is live, or failed and still owed. */
  original(row: InvoiceRow): InvoiceRow | undefined {
    if (row.corrects_numbers === null) return undefined;
    const named = (JSON.parse(row.corrects_numbers) as string[])
      .flatMap((number) => this.#numbered(row, number))
      .filter((other) => other.invoice_number !== row.invoice_number || other.kind !== row.kind);
    const live = named.find((other) => other.claim !== null && (other.status === 'accepted' || !other.settled_at_ms));
    return live ?? named.find((other) => other.unresolved);
  }

  #numbered(row: InvoiceRow, number: string | null): InvoiceRow[] {
    return this.#byNumber.get(numberKey(row.seller_nip, number))?.filter((other) => other.id !== row.id) ?? [];
  }
}

function numberKey(sellerNip: string | null, number: string | null): string {
  return `${sellerNip} ${number}`;
}

function refKey(row: InvoiceRow): string {
  return `${row.seller_nip}\0${row.account}\0${row.client_ref}`;
}
