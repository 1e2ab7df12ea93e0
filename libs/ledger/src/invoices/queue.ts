import { type SelectQueryBuilder, sql } from 'kysely';
import { fixedQuery } from '../fixed-query.ts';
import type { Sql } from '../ledger.ts';
import type { InvoiceRow, Schema } from '../schema.ts';

export interface QueueSummary {
  name: string;
  /** No more than the cap that was asked for. */
  count: number;
  oldestId: number;
  oldestAtMs: number;
  hasUrgent: boolean;
}

const selectNextHead = fixedQuery((from, context: string, afterQueue: string) =>
  queued(from, context)
    .select(['queue', 'id', 'received_at_ms', 'urgent'])
    .where('queue', '>', afterQueue)
    .orderBy('queue')
    .orderBy('urgent', 'desc')
    .orderBy('id')
    .limit(1),
);

const selectCount = fixedQuery((from, context: string, queue: string, countMax: number) =>
  from.db
    .selectFrom(queued(from, context).where('queue', '=', queue).select('id').limit(countMax).as('capped'))
    .select(sql<number>`count(*)`.as('count')),
);

const selectBulkHead = fixedQuery((from, context: string, queue: string) =>
  queued(from, context)
    .select(['id', 'received_at_ms'])
    .where('queue', '=', queue)
    .where('urgent', '=', 0)
    .orderBy('id')
    .limit(1),
);

/** Costs the same however long the queues are. */
export async function summarizeQueues(from: Sql, context: string, countMax: number): Promise<QueueSummary[]> {
  const summaries: QueueSummary[] = [];
  for (let after = ''; ; ) {
    const [head] = await selectNextHead(from, context, after);
    if (!head?.queue) return summaries;
    after = head.queue;
    const count = (await selectCount(from, context, head.queue, countMax))[0]?.count ?? 0;
    const [bulkHead] = head.urgent ? await selectBulkHead(from, context, head.queue) : [];
    const oldest = bulkHead && bulkHead.id < head.id ? bulkHead : head;
    const hasUrgent = head.urgent === 1;
    summaries.push({ name: head.queue, count, oldestId: oldest.id, oldestAtMs: oldest.received_at_ms, hasUrgent });
  }
}

/** The head of a queue: urgent invoices first, then the oldest. */
export function queueHead(
  from: Sql,
  context: string,
  queue: string,
  limit: number,
): SelectQueryBuilder<Schema, 'invoices', object> {
  return queued(from, context).where('queue', '=', queue).orderBy('urgent', 'desc').orderBy('id').limit(limit);
}

export const readQueueHead: (from: Sql, context: string, queue: string, limit: number) => Promise<InvoiceRow[]> =
  fixedQuery((from, context: string, queue: string, limit: number) =>
    queueHead(from, context, queue, limit).selectAll(),
  );

/** Ids of a context's queued invoices, up to a limit. */
export async function readQueuedIds(from: Sql, context: string, limit: number): Promise<number[]> {
  const rows = await queued(from, context).select('id').where('queue', 'is not', null).limit(limit).execute();
  return rows.map((row) => row.id);
}

function queued({ db }: Sql, context: string) {
  return db.selectFrom('invoices').where('context', '=', context);
}

/** The corrections among a queue's head that name an original without its KSeF number. */
export function readQueuedCorrections(from: Sql, context: string, queue: string, limit: number): Promise<InvoiceRow[]> {
  const head = queueHead(from, context, queue, limit).select(['id', 'corrects_numbers']).as('head');
  const ids = from.db.selectFrom(head).select('id').where('corrects_numbers', 'is not', null);
  return from.db.selectFrom('invoices').selectAll().where('id', 'in', ids).execute();
}
