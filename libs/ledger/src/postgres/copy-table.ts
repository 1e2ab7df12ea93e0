import { hash } from 'node:crypto';
import { sql } from 'kysely';
import { insertRows } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { Schema } from '../schema.ts';
import { storable } from './driver.ts';

type Row = Record<string, string | number | Uint8Array | null>;

const PAGE_ROWS_MAX = 1000;
const PAGE_BYTES_MAX = 4_000_000;

/** Copies a table of any shape into an empty one, reads it back, and throws unless every row is the same. */
export async function copyTable(source: Sql, tx: Tx, table: string): Promise<number> {
  const written = new RowsDigest();
  const pageLengths: number[] = [];
  for await (const page of pagesOf(source, table)) {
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

async function* pagesOf({ db }: Sql, table: string): AsyncGenerator<Row[]> {
  const columns = await sql<{ name: string }>`select name from pragma_table_info(${table})`.execute(db);
  const sizes = columns.rows.map(({ name }) => sql`coalesce(octet_length(${sql.id(name)}), 0)`);
  for (let after = Number.MIN_SAFE_INTEGER; ; ) {
    const rest = sql`from ${sql.id(table)} where rowid > ${after} order by rowid`;
    const next = await sql<{ id: number; bytes: number }>`
      select rowid as id, ${sql.join(sizes, sql` + `)} as bytes ${rest} limit ${PAGE_ROWS_MAX}`.execute(db);
    if (next.rows.length === 0) return;
    let [length, pageBytes] = [0, 0];
    for (const { id, bytes } of next.rows) {
      [length, pageBytes, after] = [length + 1, pageBytes + bytes, id];
      if (pageBytes >= PAGE_BYTES_MAX) break;
    }
    yield (await sql<Row>`select * ${rest} limit ${length}`.execute(db)).rows;
  }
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
