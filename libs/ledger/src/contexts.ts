import { sql } from 'kysely';
import { lastId, listOf, tableOf } from './bulk.ts';
import type { Sql, Tx } from './ledger.ts';
import type { ContextRow } from './schema.ts';

export type ContextState = ContextRow & { queued: number };
type Settable = Omit<ContextRow, 'context' | 'touched' | 'urged'>;

/** Wakes the contexts' senders, wherever they run; `urge` makes them look at once. Unknown contexts are added. */
export async function touchContexts(tx: Tx, contexts: string[], how: 'touch' | 'urge'): Promise<void> {
  if (contexts.length === 0) return;
  const rows = contexts.map((context) => ({ context }));
  await sql`insert into contexts (context, touched, urged)
    select context, (select coalesce(max(touched), 0) + 1 from contexts), ${sql.lit(how === 'urge' ? 1 : 0)}
    from ${tableOf(tx, rows)} as wanted where true
    on conflict (context) do update set touched = excluded.touched, urged = contexts.urged + excluded.urged`.execute(
    tx.db,
  );
  tx.signal('contexts');
}

export async function updateContexts(tx: Tx, contexts: string[], change: Partial<Settable>): Promise<void> {
  if (contexts.length === 0) return;
  await touchContexts(tx, contexts, 'urge');
  await tx.db.updateTable('contexts').set(change).where('context', 'in', listOf(tx, contexts)).execute();
}

/** What is queued now, in one context or in all, need not wait for the window. */
export async function flushContexts(tx: Tx, only?: string): Promise<void> {
  // Those with nothing queued too: an invoice that is being sent, or is held, may yet come back to the queue.
  const contexts = (await readContexts(tx))
    .map((row) => row.context)
    .filter((context) => (only ?? context) === context);
  await updateContexts(tx, contexts, { flush_through: await lastId(tx, 'invoices') });
}

/** All contexts, or those that changed after a value of `touched`. */
export function readContexts(from: Sql, touchedAfter = -1): Promise<ContextState[]> {
  return selectStates(from).where('touched', '>', touchedAfter).execute();
}

export async function readNamedContexts(from: Sql, contexts: string[]): Promise<ContextState[]> {
  if (contexts.length === 0) return [];
  return selectStates(from).where('contexts.context', 'in', listOf(from, contexts)).execute();
}

function selectStates({ db }: Sql) {
  return db
    .selectFrom('contexts')
    .leftJoin('tallies', (join) =>
      join.onRef('tallies.context', '=', 'contexts.context').on('tallies.status', '=', 'queued'),
    )
    .selectAll('contexts')
    .select(sql<number>`coalesce(tallies.count, 0)`.as('queued'));
}
