import { hash } from 'node:crypto';
import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { sql } from 'kysely';
import { insertRows } from '../bulk.ts';
import type { Tx } from '../ledger.ts';
import type { Schema } from '../schema.ts';
import { storable } from './driver.ts';

type Row = Record<string, string | number | Uint8Array | null>;

const PAGE_ROWS_MAX = 1000;
const PAGE_SIZE_MAX = 4_000_000;

/** Copies a table of any shape into an empty one, reads it back, and throws unless every row is the same. */
export async function copyTable(source: DatabaseSyncInstance, tx: Tx, table: string): Promise<number> {
  const written = new RowsDigest();
  const pageLengths: number[] = [];
  for (const page of pagesOf(source, table)) {
    await insertPage(tx, table as keyof Schema, page);
    written.add(page);
    pageLengths.push(page.length);
  }
  const stored = new RowsDigest();
  await sql`declare copied no scroll cursor for select * from ${sql.table(table)}`.execute(tx.db);
  // The last fetch must find nothing.
  for (const length of [...pageLengths, 1]) {
    stored.add((await sql<Row>`fetch ${sql.lit(length)} from copied`.execute(tx.db)).rows);
  }
  await sql`close copied`.execute(tx.db);
  if (stored.sum !== written.sum) throw new Error(`The copy of the table ${table} differs from its original`);
  await sql`analyze ${sql.table(table)}`.execute(tx.db);
  return written.count;
}

function* pagesOf(source: DatabaseSyncInstance, table: string): Generator<Row[]> {
  let page: Row[] = [];
  let size = 0;
  for (const row of source.prepare(`select * from "${table}"`).iterate() as Iterable<Row>) {
    page.push(row);
    for (const value of Object.values(row)) size += typeof value === 'number' ? 8 : (value?.length ?? 0);
    if (page.length < PAGE_ROWS_MAX && size < PAGE_SIZE_MAX) continue;
    yield page;
    page = [];
    size = 0;
  }
  if (page.length > 0) yield page;
}

async function insertPage(tx: Tx, table: keyof Schema, page: Row[]): Promise<void> {
  const hasBytes = page.some((row) => Object.values(row).some((value) => value instanceof Uint8Array));
  if (hasBytes) await tx.db.insertInto(table).values(page).execute();
  else await insertRows(tx, table, page);
}

/** Stands for a set of rows, whatever their order. */
class RowsDigest {
  count = 0;
  sum = 0n;

  add(rows: Row[]): void {
    for (const row of rows) {
      const cells = Object.values(row).map((value) =>
        value instanceof Uint8Array ? hash('sha256', value) : storable(value),
      );
      this.sum += BigInt(`0x${hash('sha256', JSON.stringify(cells))}`);
    }
    this.count += rows.length;
  }
}
