import { sql } from 'kysely';
import type { Tx } from '../ledger.ts';

/** Runs a step that the transaction can do without. If it fails it is undone, and gives undefined. */
export async function tryStep<T>({ db }: Tx, step: () => Promise<T>): Promise<T | undefined> {
  await sql`savepoint optional_step`.execute(db);
  const result = await step().catch(async () => {
    await sql`rollback to savepoint optional_step`.execute(db);
    return undefined;
  });
  await sql`release savepoint optional_step`.execute(db);
  return result;
}
