import { sql } from 'kysely';
import { listOf, tableOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { InvoiceRow } from '../schema.ts';

/** What an invoice may ask to own: its number, its bytes and its `client_ref`. */
export type Claimant = Pick<InvoiceRow, 'account' | 'client_ref' | 'seller_nip' | 'invoice_number' | 'kind' | 'hash'>;

/** Stored invoices that own a number, bytes or `client_ref` which these ask for. */
export async function readOwners(from: Sql, claimants: Claimant[]): Promise<InvoiceRow[]> {
  const numbered = claimants
    .filter((claimant) => claimant.invoice_number !== null && claimant.seller_nip !== null)
    .map(({ invoice_number, seller_nip, kind, hash }) => ({ invoice_number, seller_nip, kind: kind ?? '', hash }));
  const owners = await matching(from, numbered, (wanted) => {
    return sql`select i.* from ${wanted} as w cross join invoices as i
      where i.invoice_number = w.invoice_number and i.seller_nip = w.seller_nip and i.claim in (w.kind, w.hash)`;
  });
  const withRef = claimants
    .filter((claimant) => claimant.client_ref !== null && claimant.seller_nip !== null)
    .map(({ client_ref, seller_nip, account }) => ({ client_ref, seller_nip, account }));
  const refOwners = await matching(from, withRef, (wanted) => {
    return sql`select i.* from ${wanted} as w cross join invoices as i
      where i.client_ref = w.client_ref and i.seller_nip = w.seller_nip and i.ref_claim = w.account`;
  });
  return [...owners, ...refOwners];
}

/** Stored invoices, of any kind, that a correction may mean by these numbers. */
export function readOriginals(
  from: Sql,
  numbers: { seller_nip: string; invoice_number: string }[],
): Promise<InvoiceRow[]> {
  return matching(from, numbers, (wanted) => {
    return sql`select i.* from ${wanted} as w cross join invoices as i
      where i.invoice_number = w.invoice_number and i.seller_nip = w.seller_nip
      and (i.claim is not null or i.unresolved = 1)`;
  });
}

export async function readByDigest(from: Sql, digests: string[]): Promise<InvoiceRow[]> {
  if (digests.length === 0) return [];
  return from.db.selectFrom('invoices').selectAll().where('input_digest', 'in', listOf(from, digests)).execute();
}

export async function readInvoices(from: Sql, ids: number[]): Promise<InvoiceRow[]> {
  if (ids.length === 0) return [];
  return from.db.selectFrom('invoices').selectAll().where('id', 'in', listOf(from, ids)).orderBy('id').execute();
}

/** Held invoices that await one of these, oldest first. */
export async function readWaiting(from: Sql, ids: number[]): Promise<InvoiceRow[]> {
  if (ids.length === 0) return [];
  const rows = await from.db.selectFrom('invoices').selectAll().where('waits_for', 'in', listOf(from, ids)).execute();
  return rows.sort((a, b) => a.id - b.id);
}

/** These invoices are on their way, so earlier failures under their number or `client_ref` are no longer owed. */
export async function resolveReplaced(tx: Tx, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  const any = await tx.db.selectFrom('invoices').select('id').where(sql<boolean>`unresolved = 1`).limit(1).execute();
  if (any.length === 0) return;
  // `+ 0` keeps the planner off the index of all unresolved invoices.
  const { rows } = await sql<{ id: number }>`
    select failed.id from invoices as mended cross join invoices as failed
      where mended.id in ${listOf(tx, ids)} and failed.unresolved + 0 = 1 and failed.id + 0 < mended.id
      and failed.invoice_number = mended.invoice_number and failed.seller_nip = mended.seller_nip
      and coalesce(failed.kind, mended.kind) = mended.kind
      and (failed.context = mended.context or failed.account = mended.account)
    union all
    select failed.id from invoices as mended cross join invoices as failed
      where mended.id in ${listOf(tx, ids)} and failed.unresolved + 0 = 1 and failed.id + 0 < mended.id
      and failed.client_ref = mended.client_ref and failed.account = mended.account
      and coalesce(failed.seller_nip, mended.seller_nip) = mended.seller_nip`.execute(tx.db);
  if (rows.length === 0) return;
  const replaced = rows.map((row) => row.id);
  await tx.db.updateTable('invoices').set({ unresolved: 0 }).where('id', 'in', listOf(tx, replaced)).execute();
}

async function matching<T extends Record<string, string | null>>(
  from: Sql,
  wanted: T[],
  query: (wanted: ReturnType<typeof tableOf<T>>) => ReturnType<typeof sql>,
): Promise<InvoiceRow[]> {
  if (wanted.length === 0) return [];
  return (await query(tableOf(from, wanted)).execute(from.db)).rows as InvoiceRow[];
}
