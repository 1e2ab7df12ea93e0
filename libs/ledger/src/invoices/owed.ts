import { sql } from 'kysely';
import type { Sql } from '../ledger.ts';
import type { InvoiceRow } from '../schema.ts';
import type { InvoiceStatus } from './status.ts';

// Each is spelled as in its index, or SQLite would not use that.
const OWED = sql<boolean>`(settled_at_ms is null and twin_of is null or unresolved = 1)`;
const OPEN = sql<boolean>`settled_at_ms is null and twin_of is null`;
const PROBLEM = sql<boolean>`(status = 'held' or unresolved = 1)`;

export interface ProblemCount {
  status: InvoiceStatus;
  error_code: string;
  context: string;
  count: number;
  oldest_id: number;
}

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

export function oldestWaiting({ db }: Sql): Promise<Pick<InvoiceRow, 'id' | 'received_at_ms'> | undefined> {
  const waiting = db.selectFrom('invoices').select(['id', 'received_at_ms']).where(OPEN);
  return waiting.orderBy(sql`id + 0`).limit(1).executeTakeFirst();
}

/** Invoices that are held on their own account, or have failed and are unresolved. */
export async function countProblems({ db }: Sql): Promise<ProblemCount[]> {
  const { rows } = await sql<ProblemCount>`
    select status, error_code, context, count(*) as count, min(id) as oldest_id
    from invoices where ${PROBLEM} group by status, error_code, context`.execute(db);
  return rows;
}
