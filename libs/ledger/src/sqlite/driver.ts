import { setTimeout as sleep } from 'node:timers/promises';
import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite';
import type { CompiledQuery, DatabaseConnection, Driver, QueryResult } from 'kysely';
import { LedgerUnusable } from '../ledger.ts';

const STATEMENTS_KEPT = 500;
const LOCK_WAIT_MAX_MS = 60_000;
const SQLITE_BUSY = 5;

interface Prepared {
  statement: StatementSyncInstance;
  names: string[];
  blank: Record<string, unknown>;
}

/** Twice as fast as having the driver name every cell, and rows of one query share a shape. */
function rowsOf({ statement, names, blank }: Prepared, parameters: readonly unknown[]): unknown[] {
  const rows = statement.all(...parameters) as unknown[];
  for (let at = 0; at < rows.length; at++) {
    const cells = rows[at] as unknown[];
    const row = { ...blank };
    for (let index = 0; index < cells.length; index++)
      if (cells[index] !== null) row[names[index] as string] = cells[index];
    rows[at] = row;
  }
  return rows;
}

export function isBusy(error: unknown): boolean {
  return (((error as { errcode?: number }).errcode ?? 0) & 0xff) === SQLITE_BUSY;
}

/** Waits for another process's lock without blocking this one's event loop, as SQLite's own timeout would. */
export async function whenUnlocked<T>(step: () => T): Promise<T> {
  const giveUpAtMs = performance.now() + LOCK_WAIT_MAX_MS;
  for (;;) {
    try {
      return step();
    } catch (error) {
      if (!isBusy(error)) throw error;
      if (performance.now() > giveUpAtMs) {
        throw new LedgerUnusable('Another process has kept the ledger locked for a minute. Is one suspended?');
      }
      await sleep(1);
    }
  }
}

/** Kysely on one SQLite connection, lent to one user at a time, with prepared statements kept. */
export class SqliteDriver implements Driver, DatabaseConnection {
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, Prepared>();
  readonly #waiting: (() => void)[] = [];
  #lent = false;

  constructor(database: DatabaseSyncInstance) {
    this.#database = database;
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    if (this.#lent) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    this.#lent = true;
    return this;
  }

  async releaseConnection(): Promise<void> {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#lent = false;
  }

  beginTransaction(): Promise<void> {
    return whenUnlocked(() => this.#database.exec('begin immediate'));
  }

  async commitTransaction(): Promise<void> {
    this.#database.exec('commit');
  }

  async rollbackTransaction(): Promise<void> {
    // A full disk rolls back by itself, and a second rollback would hide that error.
    if (this.#database.isTransaction) this.#database.exec('rollback');
  }

  async destroy(): Promise<void> {
    await this.acquireConnection();
    this.#database.close();
    await this.releaseConnection();
  }

  executeQuery<R>({ sql, parameters }: CompiledQuery): Promise<QueryResult<R>> {
    return whenUnlocked(() => {
      const prepared = this.#prepare(sql);
      if (prepared.names.length > 0) return { rows: rowsOf(prepared, parameters) as R[] };
      return { rows: [], numAffectedRows: BigInt(prepared.statement.run(...parameters).changes) };
    });
  }

  streamQuery<R>(): AsyncIterableIterator<QueryResult<R>> {
    throw new Error('The ledger is read in pages, not streams');
  }

  #prepare(sql: string): Prepared {
    let prepared = this.#statements.get(sql);
    if (!prepared) {
      if (this.#statements.size >= STATEMENTS_KEPT) this.#statements.clear();
      const statement = this.#database.prepare(sql);
      statement.setReturnArrays(true);
      const names = statement.columns().map((column) => column.name);
      prepared = { statement, names, blank: Object.fromEntries(names.map((name) => [name, null])) };
      this.#statements.set(sql, prepared);
    }
    return prepared;
  }
}
