import { sql } from 'kysely';
import { insertRows, listOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { DownloadRow } from '../migrations/005-downloads.ts';

export type KnownDownload = Pick<DownloadRow, 'id' | 'context' | 'ksef_number' | 'roles' | 'retry_at_ms'>;

/** Which of these invoices the context has a row for, by KSeF number. */
export async function readKnown(
  from: Sql,
  context: string,
  ksefNumbers: string[],
): Promise<Map<string, KnownDownload>> {
  if (ksefNumbers.length === 0) return new Map();
  const rows = await from.db
    .selectFrom('downloads')
    .select(['id', 'context', 'ksef_number', 'roles', 'retry_at_ms'])
    .where('ksef_number', 'in', listOf(from, ksefNumbers))
    .where('context', '=', context)
    .execute();
  return new Map(rows.map((row) => [row.ksef_number, row]));
}

/** In any context. */
export async function readDownloads(from: Sql, ksefNumbers: string[]): Promise<DownloadRow[]> {
  if (ksefNumbers.length === 0) return [];
  return from.db.selectFrom('downloads').selectAll().where('ksef_number', 'in', listOf(from, ksefNumbers)).execute();
}

export async function lastDownloadId({ db }: Sql): Promise<number> {
  const row = await db.selectFrom('downloads').select(sql<number | null>`max(id)`.as('id')).executeTakeFirst();
  return row?.id ?? 0;
}

/** Gives the rows their ids. */
export async function insertDownloads(tx: Tx, rows: DownloadRow[]): Promise<void> {
  let id = await lastDownloadId(tx);
  for (const row of rows) row.id = ++id;
  await insertRows(tx, 'downloads', rows);
}

export async function addRoles(tx: Tx, ids: number[], roles: number): Promise<void> {
  if (ids.length === 0) return;
  const widened = sql<number>`roles | ${sql.lit(roles)}`;
  await tx.db.updateTable('downloads').set({ roles: widened }).where('id', 'in', listOf(tx, ids)).execute();
}

/** The XML that was owed is in the archive now. */
export async function attachBundle(tx: Tx, ids: number[], bundle: string): Promise<void> {
  if (ids.length === 0) return;
  await tx.db.updateTable('downloads').set({ bundle, retry_at_ms: null }).where('id', 'in', listOf(tx, ids)).execute();
}

/** Invoices whose XML is owed, the longest due first. */
export function readOwed({ db }: Sql, context: string, dueByMs: number, limit: number): Promise<DownloadRow[]> {
  return db
    .selectFrom('downloads')
    .selectAll()
    .where('context', '=', context)
    .where('retry_at_ms', '<=', dueByMs)
    .orderBy('retry_at_ms')
    .limit(limit)
    .execute();
}

export async function postponeOwed({ db }: Tx, id: number, retry_at_ms: number): Promise<void> {
  const owed = db.updateTable('downloads').where('id', '=', id).where('retry_at_ms', 'is not', null);
  await owed.set({ retry_at_ms }).execute();
}

export function countOwed({ db }: Sql): Promise<{ context: string; count: number }[]> {
  return db
    .selectFrom('downloads')
    .select(['context', sql<number>`count(*)`.as('count')])
    .where('retry_at_ms', 'is not', null)
    .groupBy('context')
    .execute();
}
