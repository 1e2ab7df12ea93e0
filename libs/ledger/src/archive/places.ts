import { listOf } from '../bulk.ts';
import type { Sql } from '../ledger.ts';
import type { ArchiveFileRow } from '../migrations/003-archive.ts';
import type { Schema } from '../schema.ts';

/** Those of these segments that are still in the ledger. */
export async function readSegments(from: Sql, ids: number[]): Promise<Schema['segments'][]> {
  if (ids.length === 0) return [];
  return from.db.selectFrom('segments').selectAll().where('id', 'in', listOf(from, ids)).execute();
}

export function readFilesOfSession({ db }: Sql, sessionId: number): Promise<ArchiveFileRow[]> {
  return db.selectFrom('archive_files').selectAll().where('session_id', '=', sessionId).execute();
}

/** The pages of a UPO in order, all from one file. */
export async function readUpoPlaces({ db }: Sql, reference: string): Promise<Schema['archived_upos'][]> {
  const copies = db.selectFrom('archived_upos').selectAll().where('session_reference', '=', reference);
  const pages = await copies.orderBy('key').orderBy('page').execute();
  return pages.filter((page) => page.key === pages[0]?.key);
}
