import { setImmediate as nextTurn } from 'node:timers/promises';
import { type SelectQueryBuilder, sql } from 'kysely';
import { listOf } from '../bulk.ts';
import type { Sql } from '../ledger.ts';
import type { DownloadRow } from '../migrations/005-downloads.ts';
import type { Schema } from '../schema.ts';
import { lastDownloadId } from './rows.ts';

export interface DownloadFilter {
  contexts?: string[];
  roleBit?: number;
  /** A KSeF number or an invoice number, whole. */
  number?: string;
  /** The seller's or the buyer's identifier, whole, or a part of either's name. */
  party?: string;
  issuedFrom?: string;
  issuedTo?: string;
  receivedFromMs?: number;
  receivedBeforeMs?: number;
}

export interface DownloadPage {
  /** The latest download first. */
  rows: DownloadRow[];
  /** Where to go on, or null at the end. A page may be short, or empty, before the end. */
  beforeId: number | null;
}

const SLICE_ROWS = 10_000;
const SCANNED_ROWS_MAX = 1_000_000;

/** Most filters have no index, so the table is read in slices, with a turn for other work after each. */
export async function findDownloads(
  from: Sql,
  filter: DownloadFilter,
  page: { beforeId?: number; limit: number },
): Promise<DownloadPage> {
  if (filter.contexts?.length === 0) return { rows: [], beforeId: null };
  const matching = narrowed(from, filter).orderBy('id', 'desc');
  const isIndexed = filter.number !== undefined;
  const rows: DownloadRow[] = [];
  let beforeId = Math.min(page.beforeId ?? Number.POSITIVE_INFINITY, (await lastDownloadId(from)) + 1);
  for (let scanned = 0; beforeId > 1 && scanned < SCANNED_ROWS_MAX; scanned += SLICE_ROWS) {
    const firstId = isIndexed ? 0 : beforeId - SLICE_ROWS;
    // `+ 0` keeps the planner on the numbers' indexes.
    const id = isIndexed ? sql<number>`id + 0` : sql<number>`id`;
    const slice = matching.where(id, '<', beforeId).where(id, '>=', firstId);
    rows.push(...(await slice.limit(page.limit + 1 - rows.length).execute()));
    const next = rows[page.limit];
    if (next) return { rows: rows.slice(0, page.limit), beforeId: next.id + 1 };
    beforeId = firstId;
    await nextTurn();
  }
  return { rows, beforeId: beforeId > 1 ? beforeId : null };
}

function narrowed(from: Sql, filter: DownloadFilter): SelectQueryBuilder<Schema, 'downloads', DownloadRow> {
  const { contexts, roleBit, number, party, issuedFrom, issuedTo, receivedFromMs, receivedBeforeMs } = filter;
  const pattern = `%${party?.toLowerCase().replace(/[!%_]/g, '!$&')}%`;
  const conditions = [
    [contexts, sql`context in ${listOf(from, contexts ?? [])}`],
    [roleBit, sql`(roles & ${sql.lit(roleBit ?? 0)}) > 0`],
    [number, sql`(ksef_number = ${number} or invoice_number = ${number})`],
    [party, sql`(seller_nip = ${party} or buyer_id = ${party} or names like ${pattern} escape '!')`],
    [issuedFrom, sql`issue_date >= ${issuedFrom}`],
    [issuedTo, sql`issue_date <= ${issuedTo}`],
    [receivedFromMs, sql`received_at_ms >= ${receivedFromMs}`],
    [receivedBeforeMs, sql`received_at_ms < ${receivedBeforeMs}`],
  ] as const;
  return conditions
    .filter(([given]) => given !== undefined)
    .reduce(
      (query, [, condition]) => query.where(condition.$castTo<boolean>()),
      from.db.selectFrom('downloads').selectAll(),
    );
}
