import { sql } from 'kysely';
import { listOf } from '../bulk.ts';
import type { Sql } from '../ledger.ts';

/** Oldest first. */
export async function readHeldIds(from: Sql, codes: string[]): Promise<number[]> {
  const held = from.db.selectFrom('invoices').select('id').where('status', '=', 'held');
  const rows = await held.where('error_code', 'in', listOf(from, codes)).execute();
  return rows.map((row) => row.id).sort((a, b) => a - b);
}

/** Those of these inputs whose invoice has a final status. */
export async function readEndedIds(from: Sql, ids: number[]): Promise<number[]> {
  const rows = await from.db
    .selectFrom('invoices as input')
    .innerJoin('invoices as invoice', (join) => join.on('invoice.id', '=', sql`coalesce(input.twin_of, input.id)`))
    .select('input.id')
    .where('input.id', 'in', listOf(from, ids))
    .where('invoice.settled_at_ms', 'is not', null)
    .execute();
  return rows.map((row) => row.id);
}

/** How many of these KSeF numbers are of invoices that this account gave us. */
export async function countOwned(from: Sql, account: string, ksefNumbers: string[]): Promise<number> {
  const { owned } = await from.db
    .selectFrom('invoices')
    .select(sql<number>`count(distinct ksef_number)`.as('owned'))
    .where('ksef_number', 'in', listOf(from, ksefNumbers))
    .where(
      sql<boolean>`(account = ${account}
        or exists (select 1 from invoices as twin where twin.twin_of = invoices.id and twin.account = ${account}))`,
    )
    .executeTakeFirstOrThrow();
  return owned;
}
