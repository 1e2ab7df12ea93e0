import { sql } from 'kysely';
import { insertRows } from './bulk.ts';
import type { Sql, Tx } from './ledger.ts';
import type { Schema } from './schema.ts';

export type ActionRow = Schema['actions'];

export async function insertAction(tx: Tx, action: Omit<ActionRow, 'id' | 'at_ms'>): Promise<number> {
  const last = await tx.db.selectFrom('actions').select(sql<number | null>`max(id)`.as('id')).executeTakeFirst();
  const id = Math.max((last?.id ?? 0) + 1, tx.nowMs * 1000);
  await tx.db
    .insertInto('actions')
    .values({ id, at_ms: tx.nowMs, ...action })
    .execute();
  return id;
}

/** Stores what a long action has done so far, in the transaction that did the latest of it. */
export async function extendAction(tx: Tx, id: number, result: string, invoiceIds: number[]): Promise<void> {
  await tx.db.updateTable('actions').set({ result }).where('id', '=', id).execute();
  const links = invoiceIds.map((invoice_id) => ({ invoice_id, action_id: id }));
  await insertRows(tx, 'action_invoices', links);
}

/** Newest first. */
export function readActions({ db }: Sql, beforeId: number | undefined, limit: number): Promise<ActionRow[]> {
  const newest = db.selectFrom('actions').selectAll().orderBy('id', 'desc').limit(limit);
  return (beforeId === undefined ? newest : newest.where('id', '<', beforeId)).execute();
}

export function readActionsOn({ db }: Sql, invoiceId: number, limit: number): Promise<ActionRow[]> {
  return db
    .selectFrom('action_invoices')
    .innerJoin('actions', 'actions.id', 'action_invoices.action_id')
    .selectAll('actions')
    .where('invoice_id', '=', invoiceId)
    .orderBy('action_id', 'desc')
    .limit(limit)
    .execute();
}
