import { listOf } from './bulk.ts';
import { fixedQuery } from './fixed-query.ts';
import type { Sql, Tx } from './ledger.ts';
import type { Schema } from './schema.ts';

/** The right to do one duty. The epoch grows with each new holder, which fences the last one out. */
export interface Lease {
  name: string;
  epoch: number;
}

export interface Node {
  id: string;
  /** A service, as against a command that will soon exit. */
  steady: boolean;
  /** The names of the leases that it could hold. */
  duties: string[];
  expiresAtMs: number;
}

export class LeaseLost extends Error {
  constructor(lease: Lease) {
    super(`Another node has taken over ${lease.name}`);
  }
}

const readEpoch = fixedQuery(({ db }, name: string) =>
  db.selectFrom('leases').select('epoch').where('name', '=', name),
);

/** Call it first in every transaction that only the holder may commit. */
export async function assertLease(tx: Tx, lease: Lease): Promise<void> {
  const [row] = await readEpoch(tx, lease.name);
  if (row?.epoch !== lease.epoch) throw new LeaseLost(lease);
}

export function readLeases({ db }: Sql): Promise<Schema['leases'][]> {
  return db.selectFrom('leases').selectAll().execute();
}

export async function setHolder(tx: Tx, lease: Lease, holder: string | null): Promise<void> {
  await tx.db
    .insertInto('leases')
    .values({ ...lease, holder })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ holder, epoch: lease.epoch }))
    .execute();
  if (holder === null) tx.signal('nodes');
}

export async function readNodes({ db }: Sql): Promise<Node[]> {
  const rows = await db.selectFrom('nodes').selectAll().orderBy('id').execute();
  return rows.map(({ id, steady, duties, expires_at_ms }) => {
    return { id, steady: steady === 1, duties: JSON.parse(duties), expiresAtMs: expires_at_ms };
  });
}

export async function writeNode({ db }: Tx, node: Node): Promise<void> {
  const row = {
    steady: node.steady ? (1 as const) : (0 as const),
    duties: JSON.stringify(node.duties),
    expires_at_ms: node.expiresAtMs,
  };
  await db
    .insertInto('nodes')
    .values({ id: node.id, ...row })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
    .execute();
}

/** Their leases are free from then on. */
export async function removeNodes(tx: Tx, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await tx.db.deleteFrom('nodes').where('id', 'in', listOf(tx, ids)).execute();
  await tx.db.updateTable('leases').set({ holder: null }).where('holder', 'in', listOf(tx, ids)).execute();
  tx.signal('nodes');
}
