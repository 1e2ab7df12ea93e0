import { EventEmitter } from 'node:events';
import { mkdirSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { Kysely, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from 'kysely';
import { type Dialect, type Ledger, type LedgerClock, LedgerUnusable, TOPICS, type Topic } from './ledger.ts';
import { migrate } from './migrate.ts';
import type { Schema } from './schema.ts';
import { SqliteDriver, whenUnlocked } from './sqlite/driver.ts';
import { FilePresence } from './sqlite/presence.ts';
import { SharedCommits } from './sqlite/shared-commits.ts';

export interface SqliteOptions {
  path: string;
  environment: string;
  clock: LedgerClock;
  /** How often to look for other processes' commits. */
  watchEveryMs?: number;
}

const dialect: Dialect = {
  types: { integer: 'integer', bytes: 'blob' },
  rows(columns) {
    // Invoices that come together share most of their columns, and each of those is passed only once.
    const varying = columns.filter(({ cells }) => cells.length > 1 && cells.some((cell) => cell !== cells[0]));
    const [only] = varying.length === 1 ? varying : [];
    const rows = only?.cells ?? columns[0]?.cells.map((_, row) => varying.map(({ cells }) => cells[row]));
    const selected = columns.map((column) => {
      const index = varying.indexOf(column);
      if (index >= 0) return sql.raw(`${only ? 'value' : `value ->> ${index}`} as ${column.name}`);
      return sql`cast(${column.cells[0] ?? null} as ${sql.raw(column.type)}) as ${sql.raw(column.name)}`;
    });
    return sql`select ${sql.join(selected)} from jsonb_each(${JSON.stringify(rows)})`;
  },
  async hasTable(db, name) {
    return (await sql`select 1 from sqlite_schema where name = ${name}`.execute(db)).rows.length > 0;
  },
};

export async function openSqliteLedger(options: SqliteOptions): Promise<Ledger> {
  const { path, clock, watchEveryMs = 100 } = options;
  const database = await connect(path);
  const db = new Kysely<Schema>({
    dialect: {
      createDriver: () => new SqliteDriver(database),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (kysely) => new SqliteIntrospector(kysely),
    },
  });
  const commits = new SharedCommits(db);
  const signals = new EventEmitter().setMaxListeners(0);
  const presence = new FilePresence(`${path}-nodes`);
  const closing = new AbortController();

  const ledger: Ledger = {
    db,
    dialect,
    presence,
    async write(work) {
      const topics = new Set<Topic>();
      const signal = (topic: Topic): void => void topics.add(topic);
      const result = await commits.run((trx) =>
        work({ db: trx, dialect, nowMs: clock.nowMs(), clockOffsetMs: 0, signal }),
      );
      for (const topic of topics) signals.emit(topic);
      return result;
    },
    listen(topic, listener) {
      signals.on(topic, listener);
      return () => signals.off(topic, listener);
    },
    async freeBytes() {
      const { bavail, bsize } = statfsSync(dirname(path));
      return bavail * bsize;
    },
    async close() {
      closing.abort();
      await db.destroy();
      presence.leave();
    },
  };

  async function watchOtherProcesses(): Promise<void> {
    const statement = database.prepare('pragma data_version');
    for (let seen: unknown; ; await clock.sleep(watchEveryMs, closing.signal)) {
      // Whoever reads next meets a failure too, and reports it.
      const version = await whenUnlocked(() => statement.get()?.data_version).catch(() => Number.NaN);
      if (version !== seen) for (const topic of TOPICS) signals.emit(topic);
      seen = version;
    }
  }

  try {
    await migrate(ledger, options.environment);
  } catch (error) {
    await ledger.close();
    throw error;
  }
  watchOtherProcesses().catch((error) => {
    if (!closing.signal.aborted) throw error;
  });
  return ledger;
}

async function connect(path: string): Promise<DatabaseSyncInstance> {
  try {
    // Invoices hold personal data.
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const database = new DatabaseSync(path);
    await whenUnlocked(() =>
      database.exec(`
        pragma journal_mode = wal; pragma synchronous = full; pragma fullfsync = on;
        pragma cache_size = -16000; pragma temp_store = memory;
        pragma wal_autocheckpoint = 4000; pragma journal_size_limit = 67108864`),
    );
    return database;
  } catch (error) {
    throw new LedgerUnusable(
      `The ledger at ${path} cannot be opened: ${(error as Error).message}. ` +
        'Check that KSEF_DATA_DIR is a writable folder on a local disk with free space.',
    );
  }
}
