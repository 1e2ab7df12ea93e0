import { sql } from 'kysely';
import { listOf, nextId } from './bulk.ts';
import { queueHead } from './invoices/queue.ts';
import { TallyChanges } from './invoices/tallies.ts';
import type { Sql, Tx } from './ledger.ts';
import { revised } from './migrations/003-archive.ts';
import type { InvoiceRow, SessionRow, SessionState } from './schema.ts';
import type { BodyPlace } from './segments.ts';

export type Member = BodyPlace & Pick<InvoiceRow, 'id'>;
export type NewSession = Pick<SessionRow, 'context' | 'lane' | 'form' | 'offline' | 'state'> & Partial<SessionRow>;

const BLANK = {
  seal_reason: null,
  queue: null,
  reference: null,
  invoice_count: 0,
  raw_bytes: 0,
  package_bytes: null,
  part_count: null,
  ksef_status: null,
  hold: null,
  failure: null,
  opened_at_ms: null,
  closing_at_ms: null,
  closed_at_ms: null,
  ended_at_ms: null,
  revision: 1,
};

export async function insertSession(tx: Tx, session: NewSession): Promise<SessionRow> {
  const row = { ...BLANK, id: await nextId(tx, 'sessions'), sealed_at_ms: tx.nowMs, ...session };
  await tx.db.insertInto('sessions').values(row).execute();
  return row;
}

export type NewBatch = Pick<SessionRow, 'context' | 'form' | 'offline' | 'seal_reason'> & { queue: string };

/**
 * Moves the head of a queue into a batch, as much of it as fits: into a new one, or into `begun`, which must still be
 * `sealed`. The limits are for the whole batch. Undefined if none was moved.
 */
export async function sealBatch(
  tx: Tx,
  batch: NewBatch,
  most: { invoices: number; bytes: number },
  begun?: SessionRow,
): Promise<{ session: SessionRow; members: Member[] } | undefined> {
  const head = await queueHead(tx, batch.context, batch.queue, most.invoices - (begun?.invoice_count ?? 0))
    .select(['id', 'segment_id', 'body_offset', 'body_size'])
    .execute();
  const { members, raw_bytes } = fitting(head, begun?.raw_bytes ?? 0, most.bytes);
  if (members.length === 0) return undefined;
  const sizes = { invoice_count: (begun?.invoice_count ?? 0) + members.length, raw_bytes };
  const session = begun
    ? await advanceSession(tx, begun, sizes)
    : await insertSession(tx, { ...batch, lane: 'batch', state: 'sealed', ...sizes });
  await board(tx, session, members);
  return { session, members };
}

/** An empty batch takes its first invoice whatever the size. */
function fitting(head: Member[], heldBytes: number, bytesMax: number): { members: Member[]; raw_bytes: number } {
  let raw_bytes = heldBytes;
  let count = 0;
  for (const { body_size } of head) {
    if (raw_bytes > 0 && raw_bytes + body_size > bytesMax) break;
    raw_bytes += body_size;
    count += 1;
  }
  return { members: head.slice(0, count), raw_bytes };
}

/** Adds a queued invoice to an online session, unless the session has begun to close. */
export async function joinOnlineSession(tx: Tx, session: SessionRow, invoice: InvoiceRow): Promise<boolean> {
  const { numUpdatedRows } = await tx.db
    .updateTable('sessions')
    .set({ invoice_count: sql`invoice_count + 1`, raw_bytes: sql`raw_bytes + ${invoice.body_size}` })
    .where('id', '=', session.id)
    .where('state', '=', 'opened')
    .executeTakeFirst();
  if (numUpdatedRows > 0n) await board(tx, session, [invoice]);
  return numUpdatedRows > 0n;
}

async function board(tx: Tx, session: SessionRow, queued: { id: number }[]): Promise<void> {
  const ids = queued.map((invoice) => invoice.id);
  await tx.db
    .updateTable('invoices')
    .set({ status: 'sending', queue: null, session_id: session.id })
    .where('id', 'in', listOf(tx, ids))
    .execute();
  const tallies = new TallyChanges();
  tallies.add(session.context, 'queued', -ids.length);
  tallies.add(session.context, 'sending', ids.length);
  await tallies.store(tx);
}

/** Changes the session if it is still in the state that the caller knows, and gives it as it now is. */
export async function advanceSession(
  tx: Tx,
  session: SessionRow,
  change: Partial<SessionRow> & { state?: SessionState },
): Promise<SessionRow> {
  const row = await tx.db
    .updateTable('sessions')
    .set(change)
    .where('id', '=', session.id)
    .where('state', '=', session.state)
    .returningAll()
    .executeTakeFirst();
  if (!row) throw new Error(`Session ${session.id} is no longer ${session.state}`);
  tx.signal('outbox');
  return row;
}

export async function reviseSessions(tx: Tx, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  await sql`update sessions set ${revised(tx.nowMs)} where id in ${listOf(tx, ids)}`.execute(tx.db);
}

/** Sessions that have not ended, of one context or of all. */
export function readLiveSessions({ db }: Sql, context?: string): Promise<SessionRow[]> {
  const live = db.selectFrom('sessions').selectAll().where('ended_at_ms', 'is', null);
  return (context === undefined ? live : live.where('context', '=', context)).execute();
}

/** Members that still await the session's verdict. */
export function readUnsettled({ db }: Sql, sessionId: number): Promise<Pick<InvoiceRow, 'id' | 'hash'>[]> {
  return unsettled(db, sessionId).select(['id', 'hash']).execute();
}

export async function countUnsettled({ db }: Sql, sessionId: number): Promise<number> {
  return (await unsettled(db, sessionId).select(sql<number>`count(*)`.as('count')).executeTakeFirstOrThrow()).count;
}

/** Which of these still await the session's verdict. */
export async function stillUnsettled(tx: Tx, sessionId: number, ids: number[]): Promise<Set<number>> {
  const rows = await unsettled(tx.db, sessionId).select('id').where('id', 'in', listOf(tx, ids)).execute();
  return new Set(rows.map((row) => row.id));
}

function unsettled(db: Sql['db'], sessionId: number) {
  return db.selectFrom('invoices').where('session_id', '=', sessionId).where('status', '=', 'sending');
}
