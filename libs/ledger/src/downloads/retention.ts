import { sql } from 'kysely';
import { listOf } from '../bulk.ts';
import type { Ledger, Sql } from '../ledger.ts';

interface Old {
  context: string | undefined;
  beforeMs: number;
}

const SLICE_ROWS = 500;

export async function countReceivedBefore(from: Sql, old: Old): Promise<number> {
  return (await receivedBefore(from, old).select(sql<number>`count(*)`.as('count')).executeTakeFirstOrThrow()).count;
}

/** In many short transactions. */
export async function deleteReceivedBefore(ledger: Ledger, old: Old): Promise<void> {
  for (let afterId: number | undefined = 0; afterId !== undefined; ) {
    const slice = receivedBefore(ledger, old).select('id').where('id', '>', afterId).orderBy('id').limit(SLICE_ROWS);
    const ids: number[] = (await slice.execute()).map((row) => row.id);
    await ledger.write((tx) => tx.db.deleteFrom('downloads').where('id', 'in', listOf(tx, ids)).execute());
    afterId = ids[SLICE_ROWS - 1];
  }
}

export async function readBundleKeys({ db }: Sql): Promise<string[]> {
  return (await db.selectFrom('downloads').select('bundle').distinct().execute()).flatMap((row) => row.bundle ?? []);
}

function receivedBefore({ db }: Sql, { context, beforeMs }: Old) {
  const old = db.selectFrom('downloads').where('received_at_ms', '<', beforeMs);
  return context === undefined ? old : old.where('context', '=', context);
}
