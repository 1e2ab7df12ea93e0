import type { Sql, Tx } from '../ledger.ts';
import type { CheckpointRow } from '../migrations/005-downloads.ts';

export type Feed = Pick<CheckpointRow, 'context' | 'role'>;

export function readCheckpoints({ db }: Sql): Promise<CheckpointRow[]> {
  return db.selectFrom('sync_checkpoints').selectAll().orderBy('context').orderBy('role').execute();
}

export function readCheckpoint({ db }: Sql, { context, role }: Feed): Promise<CheckpointRow | undefined> {
  const feed = db.selectFrom('sync_checkpoints').where('context', '=', context).where('role', '=', role);
  return feed.selectAll().executeTakeFirst();
}

/** Starts a feed at this time, or starts it over from there. */
export async function startCheckpoint({ db }: Tx, { context, role }: Feed, sinceMs: number): Promise<void> {
  const start = { since_ms: sinceMs, through_ms: sinceMs, caught_up_at_ms: null };
  await db
    .insertInto('sync_checkpoints')
    .values({ context, role, ...start })
    .onConflict((conflict) => conflict.columns(['context', 'role']).doUpdateSet(start))
    .execute();
}

/** Only over a stretch that joins the checkpoint, so that a run beside another, or a restarted feed, leaves no gap. */
export async function advanceCheckpoint(tx: Tx, feed: Feed, fromMs: number, throughMs: number): Promise<void> {
  await updating(tx, feed)
    .set({ through_ms: throughMs })
    .where('through_ms', '>=', fromMs)
    .where('through_ms', '<', throughMs)
    .execute();
}

export async function noteRun(
  tx: Tx,
  feed: Feed,
  note: Partial<Pick<CheckpointRow, 'ran_at_ms' | 'caught_up_at_ms' | 'error'>>,
): Promise<void> {
  await updating(tx, feed).set(note).execute();
}

function updating({ db }: Tx, { context, role }: Feed) {
  return db.updateTable('sync_checkpoints').where('context', '=', context).where('role', '=', role);
}
