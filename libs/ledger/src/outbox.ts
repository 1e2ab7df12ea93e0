import { sql } from 'kysely';
import { insertRows, lastId, nextId, slices } from './bulk.ts';
import type { Sql, Tx } from './ledger.ts';
import type { Schema } from './schema.ts';

export type OutboxRow = Schema['outbox'];

/** The name of entries that hold outcomes; any other name is an event's. */
export const OUTCOMES = 'outcomes';

/** Outcomes are read when they are delivered, so an entry names only the invoices, and which had ended. */
export interface OutcomesPayload {
  final: number[];
  interim: number[];
}

const ITEMS_PER_ENTRY = 1000;

export async function announceOutcomes(tx: Tx, invoices: { id: number; final: boolean }[]): Promise<void> {
  const payloads = [...slices(invoices, ITEMS_PER_ENTRY)].map((slice) => {
    const payload: OutcomesPayload = { final: [], interim: [] };
    for (const { id, final } of slice) (final ? payload.final : payload.interim).push(id);
    return payload;
  });
  await append(tx, OUTCOMES, null, payloads);
}

export async function announceEvents(tx: Tx, name: string, account: string | null, data: unknown[]): Promise<void> {
  await append(tx, name, account, [...slices(data, ITEMS_PER_ENTRY)]);
}

async function append(tx: Tx, name: string, account: string | null, payloads: unknown[]): Promise<void> {
  if (payloads.length === 0) return;
  const firstId = await nextId(tx, 'outbox');
  const rows = payloads.map((payload, index) => {
    return { id: firstId + index, at_ms: tx.nowMs, name, account, payload: JSON.stringify(payload) };
  });
  await insertRows(tx, 'outbox', rows);
  tx.signal('outbox');
}

export function readOutbox({ db }: Sql, after: number, limit: number): Promise<OutboxRow[]> {
  return db.selectFrom('outbox').selectAll().where('id', '>', after).orderBy('id').limit(limit).execute();
}

/** The subscriber's place; a new one starts at the end. */
export async function openCursor(tx: Tx, name: string): Promise<number> {
  const known = await tx.db.selectFrom('outbox_cursors').select('position').where('name', '=', name).executeTakeFirst();
  if (known) return known.position;
  const position = await lastId(tx, 'outbox');
  await tx.db.insertInto('outbox_cursors').values({ name, position }).execute();
  return position;
}

export async function moveCursor({ db }: Tx, name: string, position: number): Promise<void> {
  await db.updateTable('outbox_cursors').set({ position }).where('name', '=', name).execute();
}

const RETIRED_FOR_MS = 30 * 86_400_000;

const OLDEST_UNDELIVERED = sql<number | null>`(select at_ms from outbox
  where id > outbox_cursors.position order by id limit 1)`;

/** A subscriber that a running service does not deliver to has left the settings. */
const IS_RETIRED = sql<boolean>`(exists (select 1 from nodes where steady = 1)
  and not exists (select 1 from leases where leases.name = 'outbox:' || outbox_cursors.name and holder is not null))`;

/** For each subscriber, when the oldest entry that it has not had was written. */
export function readOutboxLag({ db }: Sql): Promise<{ name: string; oldest_at_ms: number | null }[]> {
  return db
    .selectFrom('outbox_cursors')
    .select(['name', OLDEST_UNDELIVERED.as('oldest_at_ms')])
    .where(sql<boolean>`not ${IS_RETIRED}`)
    .execute();
}

/** Removes old entries that every subscriber has had. One that has left the settings is waited for `RETIRED_FOR_MS`. */
export async function pruneOutbox({ db, nowMs }: Tx, beforeMs: number): Promise<void> {
  await db
    .deleteFrom('outbox_cursors')
    .where(IS_RETIRED)
    .where(OLDEST_UNDELIVERED, '<', nowMs - RETIRED_FOR_MS)
    .execute();
  await db
    .deleteFrom('outbox')
    .where('id', '<', beforeMs * 1000)
    .where('id', '<=', sql<number>`(select coalesce(min(position), ${beforeMs * 1000}) from outbox_cursors)`)
    .execute();
}
