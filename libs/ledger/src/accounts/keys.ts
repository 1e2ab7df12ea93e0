import { listOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { AccountTables, KeyRow } from '../migrations/002-accounts.ts';

export async function insertKey({ db }: Tx, key: KeyRow): Promise<void> {
  await db.insertInto('api_keys').values(key).execute();
}

export function readKeys({ db }: Sql): Promise<KeyRow[]> {
  return db.selectFrom('api_keys').selectAll().orderBy('created_at_ms').orderBy('id').execute();
}

export function readValidKeys(from: Sql, hashes: string[]): Promise<KeyRow[]> {
  const keys = from.db.selectFrom('api_keys').selectAll();
  return keys.where('hash', 'in', listOf(from, hashes)).where('revoked_at_ms', 'is', null).execute();
}

export async function markRevoked({ db, nowMs }: Tx, id: string): Promise<void> {
  await db.updateTable('api_keys').set({ revoked_at_ms: nowMs }).where('id', '=', id).execute();
}

/** The failures that still count, newest first. */
export function readLoginFailures(
  from: Sql,
  addresses: string[],
  nowMs: number,
): Promise<AccountTables['login_failures'][]> {
  return from.db
    .selectFrom('login_failures')
    .selectAll()
    .where('address', 'in', listOf(from, addresses))
    .where('expires_at_ms', '>', nowMs)
    .orderBy('expires_at_ms', 'desc')
    .execute();
}

export function readOthersDemand({ db, nowMs }: Tx, node: string): Promise<AccountTables['key_demand'][]> {
  return db.selectFrom('key_demand').selectAll().where('expires_at_ms', '>', nowMs).where('node', '!=', node).execute();
}
