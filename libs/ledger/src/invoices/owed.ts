import { sql } from 'kysely';
import type { Sql } from '../ledger.ts';
import type { InvoiceRow } from '../schema.ts';

/** Spelled as in the index of owed invoices, or SQLite would not use it. */
const OWED = sql<boolean>`(settled_at_ms is null and twin_of is null or unresolved = 1)`;

/** Invoices that are waiting, or have failed and are unresolved, by their date of issue. */
export async function countOwedByDate({ db }: Sql): Promise<{ issue_date: string; count: number }[]> {
  const rows = await db
    .selectFrom('invoices')
    .select(['issue_date', sql<number>`count(*)`.as('count')])
    .where(OWED)
    .groupBy('issue_date')
    .execute();
  return rows.flatMap(({ issue_date, count }) => (issue_date === null ? [] : { issue_date, count }));
}

export async function countUnresolved({ db }: Sql): Promise<number> {
  const unresolved = db.selectFrom('invoices').where(sql<boolean>`unresolved = 1`);
  return (await unresolved.select(sql<number>`count(*)`.as('count')).executeTakeFirstOrThrow()).count;
}

export async function oldestWaiting({ db }: Sql): Promise<Pick<InvoiceRow, 'id' | 'received_at_ms'> | undefined> {
  // The sum keeps the planner from walking the table in id order, past every accepted invoice.
  const oldestId = db
    .selectFrom('invoices')
    .select(sql<number>`min(id + 0)`.as('id'))
    .where(OWED)
    .where('unresolved', '=', 0);
  return db.selectFrom('invoices').select(['id', 'received_at_ms']).where('id', '=', oldestId).executeTakeFirst();
}
