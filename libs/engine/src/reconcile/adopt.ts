import type { InvoiceMetadata } from '@ksef-pipeline/ksef/downloads';
import { nextId } from '@ksef-pipeline/ledger/bulk';
import { readOwners } from '@ksef-pipeline/ledger/invoices/claims';
import { insertInvoices } from '@ksef-pipeline/ledger/invoices/insert';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { Claims, claimOf } from '../intake/claims.ts';
import { newRow } from '../intake/new-row.ts';
import { ledgerSpelling } from '../sync/download-row.ts';

/** The account and the source of every adopted invoice. */
const ADOPTED = 'adopted';

/**
 * Records invoices that other software sent as accepted, with their claims and without their XML. Nobody is told, since
 * nobody here sent them. Gives their ids by KSeF number; one whose number or bytes another invoice owns is left out.
 */
export async function adopt(tx: Tx, context: string, invoices: InvoiceMetadata[]): Promise<Map<string, number>> {
  const firstId = await nextId(tx, 'invoices');
  const rows = invoices.map((invoice, index) => adoptedRow(invoice, context, firstId + index, tx.nowMs));
  const claims = new Claims();
  for (const owner of await readOwners(tx, rows)) claims.add(owner);
  const free = rows.filter((row) => {
    if (claims.numberOwner(row) ?? claims.bytesOwner(row)) return false;
    claims.add(row);
    return true;
  });
  await insertInvoices(tx, free);
  return new Map(free.map((row) => [row.ksef_number as string, row.id]));
}

function adoptedRow(invoice: InvoiceMetadata, context: string, id: number, nowMs: number): InvoiceRow {
  const { hash, sellerNip, buyerId, issueDate, hasAttachment } = invoice;
  const facts = { sellerNip, buyerId, issueDate, hasAttachment };
  const row: InvoiceRow = {
    ...newRow(
      { value: new Uint8Array(), format: 'xml', source: ADOPTED },
      { account: ADOPTED, channel: 'file' },
      { fields: {}, facts, error: null, context, hash, segment: 0, offset: 0, size: 0, unfetched: undefined },
    ),
    ...ledgerSpelling(invoice),
    id,
    status: 'accepted',
    segment_id: null,
    received_at_ms: nowMs,
    settled_at_ms: nowMs,
    offline: invoice.mode === 'offline' ? 1 : 0,
    ksef_number: invoice.ksefNumber,
    accepted_at_ms: invoice.acceptedAtMs,
    invoicing_mode: invoice.mode,
  };
  return { ...row, claim: claimOf(row) };
}
