import { sql } from 'kysely';
import { type Ledger, LedgerUnusable, type Sql } from '../ledger.ts';
import { readMeta, writeMeta } from '../meta.ts';

/** Kept in an embedded ledger from the moment that a copy of it may exist. */
export interface Move {
  id: string;
  /** The server, database and schema, with no secret. */
  to: string;
  isDone: boolean;
}

const CHANGES = ['insert', 'update', 'delete'];

export function readMove(source: Sql): Promise<Move | undefined> {
  return readMeta<Move>(source, 'move');
}

/** Two ledgers with the same queue would both send it. */
export async function refuseIfMoved(source: Sql): Promise<void> {
  const move = await readMove(source);
  if (move) throw new LedgerUnusable(refusalOf(move));
}

/** Triggers stop every change, so the rule binds a process that has the file open already. */
export function retire(source: Ledger, move: Move, check: (source: Sql) => Promise<void>): Promise<void> {
  return source.write(async (tx) => {
    await check(tx);
    await dropTriggers(tx);
    await writeMeta(tx, 'move', move);
    for (const table of await tablesOf(tx)) {
      for (const change of CHANGES) {
        await sql`create trigger ${sql.id(`moved_${table}_${change}`)} before ${sql.raw(change)} on ${sql.id(table)}
          begin select raise(abort, ${sql.lit(refusalOf(move))}); end`.execute(tx.db);
      }
    }
  });
}

/** Only when it is certain that no copy was stored. */
export function reinstate(source: Ledger): Promise<void> {
  return source.write(async (tx) => {
    await dropTriggers(tx);
    await tx.db.deleteFrom('meta').where('name', '=', 'move').execute();
  });
}

export async function tablesOf({ db }: Sql): Promise<string[]> {
  return (await db.introspection.getTables()).filter((table) => !table.isView).map((table) => table.name);
}

async function dropTriggers(tx: Sql): Promise<void> {
  for (const table of await tablesOf(tx)) {
    for (const change of CHANGES)
      await sql`drop trigger if exists ${sql.id(`moved_${table}_${change}`)}`.execute(tx.db);
  }
}

function refusalOf({ to, isDone }: Move): string {
  return isDone
    ? `This ledger has moved to PostgreSQL at ${to}. Set DATABASE_URL to use it there.`
    : `This ledger is being moved to PostgreSQL at ${to}. If that was cut short, run move-ledger again.`;
}
