import type { DatabaseConnection, Driver, QueryResult } from 'kysely';
import type pg from 'pg';

/** Kysely on a function that runs one statement. */
export function driverOf(query: (text: string, values: unknown[]) => Promise<pg.QueryResult>): Driver {
  const connection: DatabaseConnection = {
    async executeQuery<R>({ sql, parameters }: { sql: string; parameters: readonly unknown[] }) {
      const { rows, rowCount } = await query(sql, parameters.map(storable));
      return { rows, numAffectedRows: BigInt(rowCount ?? 0) } as QueryResult<R>;
    },
    streamQuery() {
      throw new Error('The ledger is read in pages, not streams');
    },
  };
  const nothing = async (): Promise<void> => {};
  const refuse = (): Promise<void> => Promise.reject(new Error("A transaction is begun by the ledger's `write`"));
  return {
    init: nothing,
    acquireConnection: async () => connection,
    releaseConnection: nothing,
    beginTransaction: refuse,
    commitTransaction: refuse,
    rollbackTransaction: refuse,
    destroy: nothing,
  };
}

/** PostgreSQL's text cannot hold U+0000, and one such character must not fail everything in its statement. */
export function storable(value: unknown): unknown {
  if (typeof value === 'string') return value.includes('\0') ? value.replaceAll('\0', '\uFFFD') : value;
  return Array.isArray(value) ? value.map(storable) : value;
}
