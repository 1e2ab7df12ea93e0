import { insertRows, listOf, updateRows } from '../bulk.ts';
import { touchContexts } from '../contexts.ts';
import { noteMoves } from '../flow.ts';
import type { Tx } from '../ledger.ts';
import { announceOutcomes } from '../outbox.ts';
import type { InvoiceRow } from '../schema.ts';
import { isFailure, isFinal, isNews } from './status.ts';
import { TallyChanges } from './tallies.ts';

/** An invoice as this transaction read it. */
export type Current = Pick<InvoiceRow, 'id' | 'context' | 'status'>;
export type Change = Partial<InvoiceRow> & Pick<InvoiceRow, 'status'>;

export interface Move {
  invoice: Current;
  to: Change;
  /** For the invoice's history, when the change has no error that says why. */
  note?: string;
}

/**
 * The one way in which stored invoices change status, sealing aside. It keeps the counts, the history and the twins
 * in step, wakes the senders, and announces the news in the same transaction.
 */
export async function transition(tx: Tx, moves: Move[]): Promise<void> {
  if (moves.length === 0) return;
  const tallies = new TallyChanges();
  const changes = moves.map(({ invoice, to }) => {
    tallies.add(invoice.context, invoice.status, -1);
    tallies.add(to.context ?? invoice.context, to.status, 1);
    return Object.assign(impliedBy(invoice, to.status, tx.nowMs), to);
  });
  await updateRows(tx, 'invoices', changes);
  await tallies.store(tx);
  await noteMoves(tx, moves);
  await writeHistory(tx, moves);

  const news = changes.filter((change) => isNews(change.status, change.error_code));
  await announceWithTwins(tx, news);
  await freeRefsOfTwins(tx, news.filter(({ status }) => isFinal(status) && status !== 'accepted').map(idOf));
  const waking = moves.filter(({ to }) => to.status === 'queued' || (to.status === 'held' && to.retry_at_ms));
  await touchContexts(tx, [...new Set(waking.map(({ invoice, to }) => to.context ?? invoice.context))], 'urge');
  // Those who wait for an invoice must also hear of changes that are no news to producers.
  tx.signal('outbox');
}

/** Announces these invoices' outcomes, and their twins'. */
export async function announceWithTwins(tx: Tx, invoices: Pick<InvoiceRow, 'id' | 'status'>[]): Promise<void> {
  if (invoices.length === 0) return;
  const twins = await tx.db
    .selectFrom('invoices')
    .select(['id', 'twin_of'])
    .where('twin_of', 'in', listOf(tx, invoices.map(idOf)))
    .execute();
  const final = new Set<number | null>(invoices.filter(({ status }) => isFinal(status)).map(idOf));
  await announceOutcomes(tx, [
    ...invoices.map(({ id }) => ({ id, final: final.has(id) })),
    ...twins.map(({ id, twin_of }) => ({ id, final: final.has(twin_of) })),
  ]);
}

/** What leaving one status and entering another means for the other columns. */
function impliedBy(from: Current, status: Change['status'], nowMs: number): Partial<InvoiceRow> & { id: number } {
  const change: Partial<InvoiceRow> & { id: number } = { id: from.id };
  if (from.status === 'queued') change.queue = null;
  if (from.status === 'held') Object.assign(change, { waits_for: null, retry_at_ms: null });
  if (from.status !== 'queued' && from.status !== 'sending') Object.assign(change, { error_code: null, error: null });
  if (isFinal(from.status)) Object.assign(change, { settled_at_ms: null, unresolved: 0 });
  if (isFinal(status)) change.settled_at_ms = nowMs;
  if (isFinal(status) && status !== 'accepted') change.ref_claim = null;
  if (isFailure(status)) change.unresolved = 1;
  return change;
}

async function writeHistory(tx: Tx, moves: Move[]): Promise<void> {
  const entries = moves
    .filter(({ to, note }) => note ?? to.error_code)
    .map(({ invoice, to, note }) => ({
      invoice_id: invoice.id,
      at_ms: tx.nowMs,
      status: to.status,
      note: note ?? to.error_code ?? null,
    }));
  await insertRows(tx, 'invoice_history', entries);
}

async function freeRefsOfTwins(tx: Tx, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  await tx.db.updateTable('invoices').set({ ref_claim: null }).where('twin_of', 'in', listOf(tx, ids)).execute();
}

function idOf(row: { id: number }): number {
  return row.id;
}

/** For moves that made twins: their own twins follow them, and each is told if its new invoice has ended already. */
export async function repointTwins(tx: Tx, moves: Move[]): Promise<void> {
  for (const { invoice, to } of moves) {
    if (!to.twin_of) continue;
    const followers = await tx.db
      .updateTable('invoices')
      .set({ twin_of: to.twin_of })
      .where('twin_of', '=', invoice.id)
      .returning('id')
      .execute();
    const owner = tx.db.selectFrom('invoices').select('status').where('id', '=', to.twin_of);
    if (!isFinal((await owner.executeTakeFirstOrThrow()).status)) continue;
    await announceOutcomes(
      tx,
      [invoice, ...followers].map(({ id }) => ({ id, final: true })),
    );
  }
}
