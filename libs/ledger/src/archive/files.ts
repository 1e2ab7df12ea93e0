import { sql } from 'kysely';
import { insertRows, listOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { ArchiveFileRow } from '../migrations/003-archive.ts';
import type { Schema } from '../schema.ts';

export interface FileRecord {
  file: ArchiveFileRow;
  upos: Schema['archived_upos'][];
}

export async function insertFiles(tx: Tx, records: FileRecord[]): Promise<void> {
  await forgetFiles(
    tx,
    records.map(({ file }) => file.key),
  );
  await insertRows(
    tx,
    'archive_files',
    records.map(({ file }) => file),
  );
  await insertRows(
    tx,
    'archived_upos',
    records.flatMap(({ upos }) => upos),
  );
}

/** The files stand for this revision from now on, unless another process has archived it or a later one meanwhile. */
export async function markArchived(
  tx: Tx,
  { id, revision }: { id: number; revision: number },
  records: FileRecord[],
): Promise<void> {
  const { numAffectedRows } = await sql`update sessions set archived_revision = ${revision}
    where id = ${id} and archived_revision < ${revision}`.execute(tx.db);
  if (!numAffectedRows) return;
  const earlier = await tx.db.selectFrom('archive_files').select('key').where('session_id', '=', id).execute();
  await forgetFiles(
    tx,
    earlier.map(({ key }) => key),
  );
  await insertFiles(tx, records);
}

/** The session is due again. */
export async function markUnarchived({ db }: Tx, sessionId: number): Promise<void> {
  await sql`update sessions set archived_revision = 0 where id = ${sessionId}`.execute(db);
}

export async function readFileKeys({ db }: Sql, afterKey: string, limit: number): Promise<string[]> {
  const files = db.selectFrom('archive_files').select('key').where('key', '>', afterKey).orderBy('key').limit(limit);
  return (await files.execute()).map(({ key }) => key);
}

export async function whichAreCurrent(from: Sql, keys: string[]): Promise<Set<string>> {
  if (keys.length === 0) return new Set();
  const files = from.db.selectFrom('archive_files').select('key').where('key', 'in', listOf(from, keys));
  return new Set((await files.execute()).map(({ key }) => key));
}

async function forgetFiles(tx: Tx, keys: string[]): Promise<void> {
  if (keys.length === 0) return;
  await tx.db.deleteFrom('archive_files').where('key', 'in', listOf(tx, keys)).execute();
  await tx.db.deleteFrom('archived_upos').where('key', 'in', listOf(tx, keys)).execute();
}
