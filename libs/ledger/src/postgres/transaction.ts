import { hash } from 'node:crypto';
import { type LedgerClock, LedgerUnusable, type Tx } from '../ledger.ts';
import { type Connection, StatementFailed } from './connection.ts';
import type { Connections } from './connections.ts';

type Times = Pick<Tx, 'nowMs' | 'clockOffsetMs'>;

const LOCK_NOT_AVAILABLE = '55P03';
const LOCK_WAIT_MAX_MS = 60_000;
/** The first half of the advisory lock's key: "KSeF" in ASCII. The second stands for the schema. */
const LOCK_CLASS = 0x4b536546;
/** Well inside a lease, so that a node which freezes while it holds the lock costs the others none of theirs. */
const STALL_MAX = '3 seconds';

/** Begins the one write transaction of all processes. */
export async function begin(
  connections: Connections,
  clock: LedgerClock,
  deadlineMs: number,
): Promise<Times & { connection: Connection }> {
  const key = hash('sha256', connections.schema, 'buffer').readUInt32BE() >>> 1;
  const [connection, times] = await connections.acquire(deadlineMs, async (connection) => {
    for (const giveUpAtMs = performance.now() + LOCK_WAIT_MAX_MS; performance.now() < giveUpAtMs; ) {
      const times = await tryToLock(connection, key, clock);
      if (times) return times;
      await endStalledHolder(connection, key);
    }
    throw new LedgerUnusable('Another process has kept the ledger locked for a minute. Is it migrating or moving it?');
  });
  return { connection, ...times };
}

export async function commit(connection: Connection, lastStatements: string[]): Promise<void> {
  const { command } = await connection.script([...lastStatements, 'commit']);
  // After a failed statement PostgreSQL answers a commit by rolling back, with no error.
  if (command !== 'COMMIT') throw new Error('A statement of this transaction failed, so nothing was stored');
}

export async function rollBack(connection: Connection): Promise<void> {
  await connection.query('rollback').catch(() => connection.cut());
}

async function tryToLock(connection: Connection, key: number, clock: LedgerClock): Promise<Times | undefined> {
  const sentAtMs = clock.nowMs();
  try {
    const { rows } = await connection.script([
      // A stricter level would take its snapshot before the lock is had.
      'begin isolation level read committed read write',
      "set local lock_timeout = '1s'",
      `select pg_advisory_xact_lock(${LOCK_CLASS}, ${key})`,
      'set local lock_timeout = 0',
      `select extract(epoch from clock_timestamp()) * 1000 as now_ms,
        extract(epoch from statement_timestamp()) * 1000 as received_at_ms`,
    ]);
    return { nowMs: Math.floor(rows[0].now_ms), clockOffsetMs: Math.ceil(rows[0].received_at_ms - sentAtMs) };
  } catch (error) {
    if (!(error instanceof StatementFailed && error.code === LOCK_NOT_AVAILABLE)) throw error;
    await connection.query('rollback');
    return undefined;
  }
}

/**
 * Ends the session that holds this ledger's lock if the server has long been waiting for its client. The server's own
 * timeouts miss a client that stalls halfway through sending a statement or reading a result.
 */
async function endStalledHolder(connection: Connection, key: number): Promise<void> {
  await connection.query(
    `select pg_terminate_backend(pid) from pg_locks join pg_stat_activity using (pid)
      where locktype = 'advisory' and granted and classid = $1 and objid = $2 and objsubid = 2
      and datname = current_database() and usename = session_user
      and wait_event_type = 'Client' and state_change < clock_timestamp() - $3::interval`,
    [LOCK_CLASS, key, STALL_MAX],
  );
}
