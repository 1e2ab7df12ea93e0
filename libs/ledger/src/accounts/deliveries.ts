import { listOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { DeliveryRow } from '../migrations/002-accounts.ts';

export interface DeliveryFilter {
  id?: string;
  webhook?: string;
  state?: DeliveryRow['state'];
  /** Only those with a lower id, which are older. */
  before?: string;
}

/** A webhook's pending deliveries, in the order in which they fall due. */
export function readPending({ db }: Sql, webhook: string, limit: number): Promise<DeliveryRow[]> {
  const pending = db.selectFrom('webhook_deliveries').selectAll().where('due_at_ms', 'is not', null);
  return pending.where('webhook', '=', webhook).orderBy('due_at_ms').orderBy('id').limit(limit).execute();
}

/** Newest first. */
export function readDeliveries({ db }: Sql, filter: DeliveryFilter, limit: number): Promise<DeliveryRow[]> {
  const { before, ...equal } = filter;
  let query = db.selectFrom('webhook_deliveries').selectAll();
  if (before !== undefined) query = query.where('id', '<', before);
  return query
    .where(({ and }) => and(equal))
    .orderBy('id', 'desc')
    .limit(limit)
    .execute();
}

/** They begin again as if they were new. */
export async function requeueDeliveries(tx: Tx, ids: string[]): Promise<void> {
  await tx.db
    .updateTable('webhook_deliveries')
    .set({ state: 'pending', attempts: 0, queued_at_ms: tx.nowMs, due_at_ms: tx.nowMs, expires_at_ms: null })
    .where('id', 'in', listOf(tx, ids))
    .execute();
  tx.signal('outbox');
}
