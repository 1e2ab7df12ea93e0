import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { readNodes } from '../leases.ts';
import { type Ledger, LedgerUnusable, type Sql, type Tx } from '../ledger.ts';
import { readMeta, writeMeta } from '../meta.ts';
import { copyTable } from './copy-table.ts';
import { type Move, readMove, reinstate, retire, tablesOf } from './retire.ts';

export interface MoveOptions {
  source: Ledger;
  target: Ledger;
  /** Names the target for people, with no secret. */
  targetName: string;
  nowMs: number;
}

/** What a node or a command leaves in a ledger that never took an invoice. The move replaces it. */
const HOUSEKEEPING = ['meta', 'nodes', 'leases', 'contexts', 'calls', 'rate_blocks', 'outbox', 'outbox_cursors'];

/**
 * Copies an embedded ledger into an unused one on PostgreSQL, in one transaction. The source is retired before the
 * copy can be stored, so wherever this is cut short at most one of the two can send, and running it again finishes.
 * Gives the rows copied by table, or nothing if an earlier run had copied them.
 */
export async function moveLedger(options: MoveOptions): Promise<Record<string, number> | undefined> {
  const { source, target, targetName, nowMs } = options;
  const { move, rows } = await target.write(async (tx) => {
    const earlier = await readMove(source);
    if (earlier && (await readMeta(tx, 'moved_from')) === earlier.id) return { move: earlier };
    if (earlier && (earlier.isDone || earlier.to !== targetName)) {
      throw new LedgerUnusable(
        `This ledger was moved to PostgreSQL at ${earlier.to}, and a second copy could send its invoices again. ` +
          'Point DATABASE_URL at that database, or restore it from its backup or from the archive.',
      );
    }
    const tables = await tablesOf(source);
    await refuseIfUsed(tx, tables);
    await refuseIfRunning(tx, tx.nowMs, 'the database');
    const move: Move = { id: randomUUID(), to: targetName, isDone: false };
    await retire(source, move, (from) => refuseIfRunning(from, nowMs, 'the embedded ledger', source));
    try {
      const rows = await copyTables(source, tx, tables);
      await tx.db.deleteFrom('meta').where('name', '=', 'move').execute();
      await writeMeta(tx, 'moved_from', move.id);
      return { move, rows };
    } catch (error) {
      await reinstate(source);
      throw error;
    }
  });
  await retire(source, { ...move, isDone: true }, async () => {});
  return rows;
}

async function copyTables(source: Sql, tx: Tx, tables: string[]): Promise<Record<string, number>> {
  const rows: Record<string, number> = {};
  for (const table of tables) {
    await sql`delete from ${sql.table(table)}`.execute(tx.db);
    rows[table] = await copyTable(source, tx, table);
  }
  return rows;
}

async function refuseIfUsed({ db }: Sql, tables: string[]): Promise<void> {
  for (const table of tables.filter((name) => !HOUSEKEEPING.includes(name))) {
    if ((await sql`select 1 from ${sql.table(table)} limit 1`.execute(db)).rows.length === 0) continue;
    throw new LedgerUnusable(
      `The database already holds a ledger in use (its table ${table} has rows), and two cannot be merged. ` +
        'Name an empty database in DATABASE_URL, or a new DATABASE_SCHEMA.',
    );
  }
}

async function refuseIfRunning(from: Sql, nowMs: number, name: string, ledger?: Ledger): Promise<void> {
  const nodes = await readNodes(from);
  if (nodes.some((node) => node.expiresAtMs > nowMs && !ledger?.presence?.isGone(node.id))) {
    throw new LedgerUnusable(`A service or a command is running on ${name}. Stop it, and move the ledger then.`);
  }
}
