import type { Sql } from '../ledger.ts';
import type { InvoiceRow } from '../schema.ts';

/** Held invoices of a context whose time to be looked at again has come. */
export function readDue({ db }: Sql, context: string, nowMs: number, limit: number): Promise<InvoiceRow[]> {
  return db
    .selectFrom('invoices')
    .selectAll()
    .where('context', '=', context)
    .where('retry_at_ms', '<=', nowMs)
    .orderBy('retry_at_ms')
    .orderBy('id')
    .limit(limit)
    .execute();
}

export async function nextDueAtMs({ db }: Sql, context: string): Promise<number | undefined> {
  const row = await db
    .selectFrom('invoices')
    .select('retry_at_ms')
    .where('context', '=', context)
    .where('retry_at_ms', 'is not', null)
    .orderBy('retry_at_ms')
    .limit(1)
    .executeTakeFirst();
  return row?.retry_at_ms ?? undefined;
}

/** Invoices held under this code and issued on or after the date. */
export function readHeldSince({ db }: Sql, code: string, issueDate: string, limit: number): Promise<InvoiceRow[]> {
  return db
    .selectFrom('invoices')
    .selectAll()
    .where('error_code', '=', code)
    .where('status', '=', 'held')
    .where('issue_date', '>=', issueDate)
    .limit(limit)
    .execute();
}
