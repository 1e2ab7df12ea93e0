import { sql } from 'kysely';
import { listOf } from '../bulk.ts';
import { DUPLICATE_CHECK } from '../invoices/status.ts';
import type { Sql, Tx } from '../ledger.ts';
import { UNARCHIVED_SESSION, UNSENT_INPUT } from '../migrations/003-archive.ts';
import type { InvoiceRow, SessionRow } from '../schema.ts';

/** `purged` is 1 while a purge is at its members, and 2 once it has done with them. */
export type EndedSession = SessionRow & { ended_at_ms: number; purged: 0 | 1 | 2 };

const ARCHIVED_COLUMNS = [
  'id',
  'status',
  'twin_of',
  'account',
  'channel',
  'client_ref',
  'source',
  'input_key',
  'received_at_ms',
  'context',
  'hash',
  'form',
  'seller_nip',
  'buyer_id',
  'kind',
  'invoice_number',
  'issue_date',
  'has_attachment',
  'corrects_numbers',
  'corrects_hash',
  'urgent',
  'offline',
  'certificate_url',
  'segment_id',
  'body_offset',
  'body_size',
  'claim',
  'session_id',
  'ksef_number',
  'accepted_at_ms',
  'invoicing_mode',
  'original_session',
  'error_code',
  'error',
  'settled_at_ms',
  'unresolved',
] as const;

export type ArchivedRow = Pick<InvoiceRow, (typeof ARCHIVED_COLUMNS)[number]>;

const UNARCHIVED_INPUT = sql.raw<boolean>(`archived = 0 and ${UNSENT_INPUT}`);

/**
 * Ended sessions whose last revision is not archived. One that ended after `patientSinceMs` is left out while its
 * duplicates are being compared, since each verdict would make another revision.
 */
export async function readDueSessions(
  { db }: Sql,
  { afterId, patientSinceMs, limit }: { afterId: number; patientSinceMs: number; limit: number },
): Promise<EndedSession[]> {
  const { rows } = await sql<EndedSession>`select * from sessions
    where ${sql.raw(UNARCHIVED_SESSION)} and id > ${afterId} and (ended_at_ms <= ${patientSinceMs} or id not in (
      select session_id from invoices where error_code = ${DUPLICATE_CHECK} and session_id + 0 is not null))
    order by id limit ${limit}`.execute(db);
  return rows;
}

export function readMembers(
  from: Sql,
  sessionId: number,
  afterId: number,
  lastId: number,
  limit: number,
): Promise<ArchivedRow[]> {
  const members = membersOf(from, sessionId).select(ARCHIVED_COLUMNS);
  return members.where('id', '>', afterId).where('id', '<=', lastId).limit(limit).execute();
}

export function readMemberSizes(from: Sql, sessionId: number): Promise<Pick<InvoiceRow, 'id' | 'body_size'>[]> {
  return membersOf(from, sessionId).select(['id', 'body_size']).execute();
}

function membersOf({ db }: Sql, sessionId: number) {
  return db.selectFrom('invoices').where('session_id', '=', sessionId).orderBy('id');
}

/** Twins and cancelled invoices that are in no file yet. No session carries them, yet they guard against a resend. */
export function readDueInputs({ db }: Sql, afterId: number, limit: number): Promise<ArchivedRow[]> {
  const due = db.selectFrom('invoices').select(ARCHIVED_COLUMNS).where(UNARCHIVED_INPUT);
  return due.where('id', '>', afterId).orderBy('id').limit(limit).execute();
}

export async function markInputs(tx: Tx, ids: number[], archived: 0 | 1): Promise<void> {
  if (ids.length === 0) return;
  await sql`update invoices set archived = ${archived} where id in ${listOf(tx, ids)}`.execute(tx.db);
}

export function countDueSessions({ db }: Sql): Promise<{ count: number; oldest_at_ms: number | null }> {
  return db
    .selectFrom('sessions')
    .select([
      sql<number>`count(*)`.as('count'),
      sql<number | null>`min(coalesce(revised_at_ms, ended_at_ms))`.as('oldest_at_ms'),
    ])
    .where(sql.raw<boolean>(UNARCHIVED_SESSION))
    .executeTakeFirstOrThrow();
}
