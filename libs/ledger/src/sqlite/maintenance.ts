import { existsSync } from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';

const LOCK_WAIT_MAX_MS = 60_000;

/**
 * Copies the ledger as it was at one instant, while others go on writing, and checks the copy. The target appears only
 * when it is whole and durable, and must not exist. Blocks this thread.
 */
export async function backUpSqlite(path: string, target: string): Promise<{ invoices: number }> {
  if (existsSync(target)) throw new Error('it exists already');
  const draft = `${target}.${process.pid}.unfinished`;
  // Made here, so that nobody else may read it from its first byte on.
  await writeFile(draft, '', { mode: 0o600, flag: 'wx' });
  try {
    withDatabase(path, (database) => database.prepare('vacuum into ?').run(draft));
    const invoices = withDatabase(draft, (copy) => {
      const verdict = copy.prepare('pragma quick_check(1)').get()?.quick_check;
      if (verdict !== 'ok') throw new Error(`the copy is damaged: ${verdict}`);
      return Number(copy.prepare('select coalesce(sum(count), 0) as count from tallies').get()?.count);
    });
    const file = await open(draft, 'r+');
    await file.sync().finally(() => file.close());
    await rename(draft, target);
    return { invoices };
  } finally {
    await rm(draft, { force: true });
  }
}

/** Rewrites the file and empties its log: until then, deleted content lies in both. Blocks this thread and all writers. */
export function compactSqlite(path: string): void {
  withDatabase(path, (database) => {
    database.exec('pragma synchronous = full; pragma temp_store = file; vacuum');
    if (database.prepare('pragma wal_checkpoint(truncate)').get()?.busy) {
      throw new Error('another process is in the middle of a long read');
    }
  });
}

function withDatabase<T>(path: string, work: (database: DatabaseSyncInstance) => T): T {
  const database = new DatabaseSync(path, { timeout: LOCK_WAIT_MAX_MS });
  try {
    return work(database);
  } finally {
    database.close();
  }
}
