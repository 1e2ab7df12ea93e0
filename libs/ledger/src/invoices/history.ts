import { listOf } from '../bulk.ts';
import type { Sql } from '../ledger.ts';
import type { InvoiceRow, Schema } from '../schema.ts';

/** The latest entries, newest first. */
export function readHistory({ db }: Sql, invoiceId: number, limit: number): Promise<Schema['invoice_history'][]> {
  const entries = db.selectFrom('invoice_history').selectAll().where('invoice_id', '=', invoiceId);
  return entries.orderBy('at_ms', 'desc').limit(limit).execute();
}

/** Which of these invoices have ever had one of these notes. */
export async function readNoted(from: Sql, ids: number[], notes: string[]): Promise<Set<number>> {
  if (ids.length === 0) return new Set();
  const entries = from.db.selectFrom('invoice_history').select('invoice_id').where('note', 'in', notes);
  return new Set((await entries.where('invoice_id', 'in', listOf(from, ids)).execute()).map((row) => row.invoice_id));
}

export async function readTwinIds({ db }: Sql, invoiceId: number, limit: number): Promise<number[]> {
  const rows = await db.selectFrom('invoices').select('id').where('twin_of', '=', invoiceId).limit(limit).execute();
  return rows.map((row) => row.id);
}

/** Those whose bodies the ledger still holds. */
export async function withBodies(from: Sql, invoices: InvoiceRow[]): Promise<InvoiceRow[]> {
  const ids = [...new Set(invoices.flatMap((invoice) => invoice.segment_id ?? []))];
  if (ids.length === 0) return [];
  const segments = await from.db.selectFrom('segments').select('id').where('id', 'in', listOf(from, ids)).execute();
  const kept = new Set<number | null>(segments.map((segment) => segment.id));
  return invoices.filter((invoice) => kept.has(invoice.segment_id));
}
