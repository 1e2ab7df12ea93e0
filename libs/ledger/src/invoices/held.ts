import { fixedQuery } from '../fixed-query.ts';
import type { Sql } from '../ledger.ts';
import type { InvoiceRow } from '../schema.ts';

/** Held invoices of a context whose time to be looked at again has come. */
export const readDue: (from: Sql, context: string, nowMs: number, limit: number) => Promise<InvoiceRow[]> = fixedQuery(
  ({ db }, context: string, nowMs: number, limit: number) =>
    db
      .selectFrom('invoices')
      .selectAll()
      .where('context', '=', context)
      .where('retry_at_ms', '<=', nowMs)
      .orderBy('retry_at_ms')
      .orderBy('id')
      .limit(limit),
);

const selectNextDue = fixedQuery(({ db }, context: string) =>
  db
    .selectFrom('invoices')
    .select('retry_at_ms')
    .where('context', '=', context)
    .where('retry_at_ms', 'is not', null)
    .orderBy('retry_at_ms')
    .limit(1),
);

export async function nextDueAtMs(from: Sql, context: string): Promise<number | undefined> {
  return (await selectNextDue(from, context))[0]?.retry_at_ms ?? undefined;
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
