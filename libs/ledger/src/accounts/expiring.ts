import { sql } from 'kysely';
import { insertRows, listOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { AccountTables } from '../migrations/002-accounts.ts';
import type { Schema } from '../schema.ts';

/** Tables whose rows have an `id` and an `expires_at_ms`. */
export type ExpiringTable = Exclude<keyof AccountTables, 'api_keys'>;
type TextKeyed = Exclude<ExpiringTable, 'sandbox_invoices'>;

/** By id. A row that has expired is as good as gone. */
export async function readUnexpired<T extends TextKeyed>(
  from: Sql,
  table: T,
  ids: string[],
  nowMs: number,
): Promise<Map<string, Schema[T]>> {
  if (ids.length === 0) return new Map();
  const { rows } = await sql<Schema[T]>`select * from ${sql.table(table)}
    where id in ${listOf(from, ids)} and (expires_at_ms is null or expires_at_ms > ${nowMs})`.execute(from.db);
  return new Map(rows.map((row) => [row.id, row]));
}

/** Stores the rows in place of any with their ids. */
export async function putRows<T extends TextKeyed>(tx: Tx, table: T, rows: Schema[T][]): Promise<void> {
  const ids = rows.map((row) => row.id);
  await removeRows(tx, table, ids);
  await insertRows(tx, table, rows);
}

export async function removeRows(tx: Tx, table: TextKeyed, ids: string[]): Promise<void> {
  if (ids.length > 0) await sql`delete from ${sql.table(table)} where id in ${listOf(tx, ids)}`.execute(tx.db);
}

/** Says how many went. */
export async function removeExpired({ db, nowMs }: Tx, table: ExpiringTable, limit: number): Promise<number> {
  const expired = sql`select id from ${sql.table(table)} where expires_at_ms <= ${nowMs} limit ${limit}`;
  const { numAffectedRows } = await sql`delete from ${sql.table(table)} where id in (${expired})`.execute(db);
  return Number(numAffectedRows ?? 0);
}
