import { sql } from 'kysely';
import type { Sql } from './ledger.ts';
import type { InvoiceRow, SessionRow, SessionState } from './schema.ts';

export interface SessionCriteria {
  context?: string | undefined;
  state?: SessionState | undefined;
  beforeId?: number | undefined;
}

/** Newest first. */
export function findSessions({ db }: Sql, criteria: SessionCriteria, limit: number): Promise<SessionRow[]> {
  const { context, state, beforeId } = criteria;
  let query = db.selectFrom('sessions').selectAll().orderBy('id', 'desc').limit(limit);
  if (context !== undefined) query = query.where('context', '=', context);
  if (state !== undefined) query = query.where('state', '=', state);
  if (beforeId !== undefined) query = query.where('id', '<', beforeId);
  return query.execute();
}

/** By its id, or by KSeF's reference. */
export function readSession({ db }: Sql, key: number | string): Promise<SessionRow | undefined> {
  const all = db.selectFrom('sessions').selectAll();
  return (typeof key === 'number' ? all.where('id', '=', key) : all.where('reference', '=', key)).executeTakeFirst();
}

export function countMembers({ db }: Sql, id: number): Promise<{ status: InvoiceRow['status']; count: number }[]> {
  return db
    .selectFrom('invoices')
    .select(['status', sql<number>`count(*)`.as('count')])
    .where('session_id', '=', id)
    .groupBy('status')
    .execute();
}

export async function countUpoPages({ db }: Sql, reference: string): Promise<number> {
  const pages = db.selectFrom('upos').where('session_reference', '=', reference);
  return (await pages.select(sql<number>`count(*)`.as('count')).executeTakeFirstOrThrow()).count;
}
