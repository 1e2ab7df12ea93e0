import { insertInvoices } from '../src/invoices/insert.ts';
import type { Ledger } from '../src/ledger.ts';
import type { InvoiceRow } from '../src/schema.ts';

export const SELLER = '1197690766';
export const OTHER_SELLER = '5265877635';
/** A time that is yet to come, and too large for 32 bits. */
export const FAR_MS = 4_000_000_000_000;
export const QUEUE = 'batch FA(3)';
export const BATCH = { context: SELLER, form: 'FA(3)', offline: 0, seal_reason: 'full', queue: QUEUE } as const;

/** A queued invoice that owns its number and its `client_ref`. */
export function invoice(id: number, change: Partial<InvoiceRow> = {}): InvoiceRow {
  const status = change.status ?? 'queued';
  return {
    id,
    status,
    account: 'default',
    channel: 'kafka',
    client_ref: `order-${id}`,
    received_at_ms: 1_800_000_000_000 + (id % 1e9),
    context: SELLER,
    hash: `hash-${id}`,
    form: 'FA(3)',
    seller_nip: SELLER,
    kind: 'VAT',
    invoice_number: `FV/${id}`,
    issue_date: '2027-01-04',
    body_size: 100,
    claim: 'VAT',
    ref_claim: 'default',
    queue: status === 'queued' ? QUEUE : null,
    retry_at_ms: null,
    ...change,
  } as InvoiceRow;
}

const NEVER_NULL = {
  has_attachment: 0,
  urgent: 0,
  offline: 0,
  offline_fallback: 0,
  body_offset: 0,
  attempts: 0,
} as const;

export async function store(ledger: Ledger, ...invoices: InvoiceRow[]): Promise<void> {
  const rows = invoices.map((row) => ({ ...NEVER_NULL, ...row, unresolved: row.unresolved ?? 0 }));
  await ledger.write((tx) => insertInvoices(tx, rows));
}

export const idsOf = (rows: { id: number }[]) => rows.map((row) => row.id);
export const sortedIdsOf = (rows: { id: number }[]) => idsOf(rows).sort((a, b) => a - b);
export const range = (first: number, count: number) => Array.from({ length: count }, (_, at) => first + at);
export const twinOf = (id: number) => ({ status: 'twin', twin_of: id, claim: null }) as const;
