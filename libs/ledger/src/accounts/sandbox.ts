import { sql } from 'kysely';
import { listOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { SandboxRow } from '../migrations/002-accounts.ts';

export type SandboxEntry = Omit<SandboxRow, 'body_base64'>;

export interface SandboxCriteria {
  equal: Partial<Pick<SandboxRow, 'account' | 'client_ref' | 'invoice_number' | 'ksef_number' | 'error_code'>>;
  statuses: string[] | undefined;
  belowId: number | undefined;
}

function entries({ db }: Sql) {
  return db
    .selectFrom('sandbox_invoices')
    .select(['id', 'account', 'status', 'client_ref', 'seller_nip', 'kind', 'invoice_number', 'ksef_number'])
    .select(['error_code', 'hash', 'outcome', 'expires_at_ms']);
}

export async function nextSandboxId({ db, nowMs }: Tx): Promise<number> {
  const last = db.selectFrom('sandbox_invoices').select(sql<number | null>`max(id)`.as('id'));
  return Math.max(((await last.executeTakeFirst())?.id ?? 0) + 1, nowMs * 1000);
}

/** The account's entries that share their bytes, number or `client_ref` with one of these. */
export async function readRelated(
  from: Sql,
  account: string,
  invoices: Pick<SandboxRow, 'hash' | 'invoice_number' | 'client_ref'>[],
): Promise<SandboxEntry[]> {
  const related = new Map<number, SandboxEntry>();
  for (const column of ['hash', 'invoice_number', 'client_ref'] as const) {
    const values = invoices.flatMap((invoice) => invoice[column] ?? []);
    const rows = values.length === 0 ? [] : await entries(from).where(column, 'in', listOf(from, values)).execute();
    for (const row of rows) if (row.account === account) related.set(row.id, row);
  }
  return [...related.values()];
}

/** Newest first. */
export function readSandboxPage(from: Sql, criteria: SandboxCriteria, limit: number): Promise<SandboxEntry[]> {
  const { equal, statuses, belowId } = criteria;
  let query = entries(from).where(({ and }) => and(equal));
  if (statuses) query = query.where('status', 'in', statuses);
  if (belowId !== undefined) query = query.where('id', '<', belowId);
  return query.orderBy('id', 'desc').limit(limit).execute();
}

export function readSandboxRow({ db }: Sql, account: string, id: number): Promise<SandboxRow | undefined> {
  const own = db.selectFrom('sandbox_invoices').selectAll().where('account', '=', account);
  return own.where('id', '=', id).executeTakeFirst();
}
