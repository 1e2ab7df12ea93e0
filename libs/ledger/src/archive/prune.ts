import { sql } from 'kysely';
import { groupBy, listOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import { UNPRUNED_SESSION } from '../migrations/003-archive.ts';
import { decodeSegment, encodeSegment } from '../segment-codec.ts';
import type { BodyPlace } from '../segments.ts';

export interface ArchivedSession {
  id: number;
  revision: number;
}

export async function readPrunable(
  { db }: Sql,
  endedByMs: number,
  afterId: number,
  limit: number,
): Promise<ArchivedSession[]> {
  const { rows } = await sql<ArchivedSession>`select id, revision from sessions
    where ${sql.raw(UNPRUNED_SESSION)} and archived_revision = revision and ended_at_ms <= ${endedByMs}
    and id > ${afterId} order by id limit ${limit}`.execute(db);
  return rows;
}

export async function readSegmentIdsOf({ db }: Sql, sessionId: number): Promise<number[]> {
  const { rows } = await sql<{ id: number }>`select id from segments
    where id in (select segment_id from invoices where session_id = ${sessionId}) order by id`.execute(db);
  return rows.map(({ id }) => id);
}

export async function readSegmentIds({ db }: Sql, afterId: number, limit: number): Promise<number[]> {
  const segments = db.selectFrom('segments').select('id').where('id', '>', afterId).orderBy('id').limit(limit);
  return (await segments.execute()).map(({ id }) => id);
}

/** As much as one transaction takes on, which is about the work of rewriting two full segments. */
const THINNED_BYTES_MAX = 1_000_000;

/**
 * Leaves in each segment only the bodies that the ledger still needs: all but those that are purged, or accepted in
 * a pruned session or in `leaving`. Gives how many of the ids it dealt with, which is at least one.
 */
export async function thinSegments(tx: Tx, ids: number[], leaving = 0): Promise<number> {
  const sizes = tx.db.selectFrom('segments').select(['id', 'raw_size']).where('id', 'in', listOf(tx, ids));
  const sizeOf = new Map((await sizes.execute()).map(({ id, raw_size }) => [id, raw_size]));
  let bytes = 0;
  const taken = ids.filter((id) => {
    const fits = bytes < THINNED_BYTES_MAX;
    bytes += sizeOf.get(id) ?? 0;
    return fits;
  });
  const { rows } = await sql<BodyPlace>`select segment_id, body_offset, body_size from invoices
    where segment_id in ${listOf(tx, taken)} and (status <> 'accepted' or session_id is null or (session_id <> ${leaving}
      and exists (select 1 from sessions where sessions.id = session_id and pruned_revision < revision)))`.execute(
    tx.db,
  );
  const needed = groupBy(rows, (row) => row.segment_id);
  const unneeded = taken.filter((id) => !needed.has(id));
  if (unneeded.length > 0) await tx.db.deleteFrom('segments').where('id', 'in', listOf(tx, unneeded)).execute();
  for (const id of taken) {
    const bodies = needed.get(id);
    const neededBytes = bodies?.reduce((size, body) => size + body.body_size, 0) ?? 0;
    if (bodies && neededBytes < (sizeOf.get(id) ?? 0)) await keepOnly(tx, id, bodies);
  }
  return taken.length;
}

/** The rest becomes zeros, which compress to next to nothing. No body moves, so a batch being packed finds its own. */
async function keepOnly({ db }: Tx, id: number, bodies: BodyPlace[]): Promise<void> {
  const segment = await db.selectFrom('segments').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
  const raw = decodeSegment(segment.bytes);
  const kept = Buffer.alloc(bodies.reduce((end, body) => Math.max(end, body.body_offset + body.body_size), 0));
  for (const { body_offset, body_size } of bodies) raw.copy(kept, body_offset, body_offset, body_offset + body_size);
  if (kept.equals(raw)) return;
  const bytes = encodeSegment(kept);
  await db.updateTable('segments').set({ bytes, raw_size: kept.length }).where('id', '=', id).execute();
}

/** Drops the UPOs that the session's files hold. */
export async function markPruned({ db }: Tx, { id, revision }: ArchivedSession): Promise<void> {
  await sql`delete from upos where session_reference in (select session_reference from archived_upos
    where key in (select key from archive_files where session_id = ${id}))`.execute(db);
  await sql`update sessions set pruned_revision = ${revision} where id = ${id}`.execute(db);
}
