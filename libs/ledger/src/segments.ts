import { groupBy, listOf, slices } from './bulk.ts';
import type { Sql, Tx } from './ledger.ts';
import type { InvoiceRow, Schema } from './schema.ts';
import { decodeSegment } from './segment-codec.ts';

export type BodyPlace = Pick<InvoiceRow, 'segment_id' | 'body_offset' | 'body_size'>;

const READ_SEGMENTS_MAX = 200;
const READ_BYTES_MAX = 1_000_000;

export async function insertSegments(tx: Tx, segments: Schema['segments'][]): Promise<void> {
  for (const slice of slices(segments, 50)) await tx.db.insertInto('segments').values(slice).execute();
}

/** Yields the bodies a segment at a time, decoding each once. An invoice whose body has left the ledger is an error. */
export async function* readBodies<T extends BodyPlace>(
  from: Sql,
  invoices: T[],
): AsyncGenerator<{ invoice: T; bytes: Uint8Array }[]> {
  const bySegment = groupBy(invoices, (invoice) => invoice.segment_id ?? 0);
  for (const ids of readsOf(bySegment)) {
    const rows = await from.db.selectFrom('segments').selectAll().where('id', 'in', listOf(from, ids)).execute();
    if (rows.length < ids.length) throw new Error('The body of an invoice is no longer in the ledger');
    for (const row of rows) {
      const raw = decodeSegment(row.bytes);
      yield (bySegment.get(row.id) ?? []).map((invoice) => ({
        invoice,
        bytes: raw.subarray(invoice.body_offset, invoice.body_offset + invoice.body_size),
      }));
    }
  }
}

export async function readBody(from: Sql, invoice: BodyPlace): Promise<Uint8Array> {
  for await (const [body] of readBodies(from, [invoice])) if (body) return body.bytes;
  throw new Error('A segment was read and gave no body');
}

/** Many small segments share a query, and a large one has its own. */
function* readsOf(bySegment: Map<number, BodyPlace[]>): Generator<number[]> {
  let ids: number[] = [];
  let bytes = 0;
  for (const [id, invoices] of bySegment) {
    ids.push(id);
    bytes += invoices.reduce((end, invoice) => Math.max(end, invoice.body_offset + invoice.body_size), 0);
    if (ids.length < READ_SEGMENTS_MAX && bytes < READ_BYTES_MAX) continue;
    yield ids;
    ids = [];
    bytes = 0;
  }
  if (ids.length > 0) yield ids;
}
