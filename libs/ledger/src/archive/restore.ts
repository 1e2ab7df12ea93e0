import { sql } from 'kysely';
import { listOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { SessionRow } from '../schema.ts';

/** It counts as archived and pruned. One that is there already stays as it is. */
export async function insertRestoredSession({ db }: Tx, session: SessionRow, isPurged: boolean): Promise<void> {
  const known = await db.selectFrom('sessions').select('id').where('id', '=', session.id).executeTakeFirst();
  if (known) return;
  await db.insertInto('sessions').values(session).execute();
  await sql`update sessions set archived_revision = revision, pruned_revision = revision, purged = ${isPurged ? 2 : 0}
    where id = ${session.id}`.execute(db);
}

export async function whichInvoicesExist(from: Sql, ids: number[]): Promise<Set<number>> {
  const rows = await from.db.selectFrom('invoices').select('id').where('id', 'in', listOf(from, ids)).execute();
  return new Set(rows.map(({ id }) => id));
}

/** The charts would show all of history as having arrived just now. */
export async function forgetFlow({ db }: Tx): Promise<void> {
  await db.deleteFrom('flow').execute();
}
