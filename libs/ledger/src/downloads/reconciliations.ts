import { setImmediate as nextTurn } from 'node:timers/promises';
import { sql } from 'kysely';
import { listOf, tableOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { ReconciliationRow } from '../migrations/005-downloads.ts';
import type { InvoiceRow } from '../schema.ts';

const COMPARED = ['id', 'status', 'ksef_number', 'hash'] as const;
const EXPECTED = ['id', 'context', 'seller_nip', 'buyer_id', 'accepted_at_ms'] as const;
const SLICE_ROWS = 2000;

export type ComparedInvoice = Pick<InvoiceRow, (typeof COMPARED)[number]>;

/**
 * The accepted invoices whose KSeF number bears a date in the range (YYYY-MM-DD), in the order of their ids. An index
 * for this would slow down sending, so the table is read in slices, with a turn for other work after each.
 */
export async function* readAcceptedBetween(
  { db }: Sql,
  dates: { from: string; to: string },
): AsyncGenerator<Pick<InvoiceRow, (typeof EXPECTED)[number]>[]> {
  const [from, to] = [dates.from.replaceAll('-', ''), dates.to.replaceAll('-', '')];
  for (let afterId = 0; afterId < Number.MAX_SAFE_INTEGER; await nextTurn()) {
    const rest = db.selectFrom('invoices').where('id', '>', afterId).orderBy('id');
    const last = await rest.select('id').limit(1).offset(SLICE_ROWS).executeTakeFirst();
    afterId = last?.id ?? Number.MAX_SAFE_INTEGER;
    yield await rest
      .select(EXPECTED)
      .where('id', '<=', afterId)
      .where('status', '=', 'accepted')
      .where(sql<boolean>`substr(ksef_number, 12, 8) between ${from} and ${to}`)
      .execute();
  }
}

export async function readByKsefNumbers(from: Sql, ksefNumbers: string[]): Promise<ComparedInvoice[]> {
  if (ksefNumbers.length === 0) return [];
  const invoices = from.db.selectFrom('invoices').select(COMPARED);
  return invoices.where('ksef_number', 'in', listOf(from, ksefNumbers)).execute();
}

/** The invoices here that stand for these bytes. */
export async function readBySameBytes(
  from: Sql,
  invoices: { invoice_number: string; seller_nip: string; hash: string }[],
): Promise<ComparedInvoice[]> {
  if (invoices.length === 0) return [];
  const { rows } = await sql<ComparedInvoice>`
    select i.id, i.status, i.ksef_number, i.hash from ${tableOf(from, invoices)} as w cross join invoices as i
    where i.invoice_number = w.invoice_number and i.seller_nip = w.seller_nip and i.hash = w.hash
      and i.claim is not null`.execute(from.db);
  return rows;
}

export async function writeReconciliation({ db }: Tx, row: ReconciliationRow): Promise<void> {
  const { ended_at_ms, summary } = row;
  await db
    .insertInto('reconciliations')
    .values(row)
    .onConflict((conflict) => conflict.column('context').doUpdateSet({ ended_at_ms, summary }))
    .execute();
}

export function readReconciliationRows({ db }: Sql): Promise<ReconciliationRow[]> {
  return db.selectFrom('reconciliations').selectAll().orderBy('context').execute();
}
