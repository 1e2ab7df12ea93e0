import { sql } from 'kysely';
import { tableOf } from '../bulk.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { InvoiceRow, Schema } from '../schema.ts';

/** Changes to the counts by context and status, which spare every reader a scan. Twins are not counted. */
export class TallyChanges {
  readonly #changes = new Map<string, Schema['tallies']>();

  add(context: string, status: InvoiceRow['status'], count: number): void {
    if (status === 'twin') return;
    const change = this.#changes.get(status + context);
    if (change) change.count += count;
    else this.#changes.set(status + context, { context, status, count });
  }

  async store(tx: Tx): Promise<void> {
    const changes = [...this.#changes.values()].filter((change) => change.count !== 0);
    if (changes.length === 0) return;
    await sql`insert into tallies (context, status, count)
      select context, status, count from ${tableOf(tx, changes)} as change where true
      on conflict (context, status) do update set count = tallies.count + excluded.count`.execute(tx.db);
  }
}

export function readTallies({ db }: Sql): Promise<Schema['tallies'][]> {
  return db.selectFrom('tallies').selectAll().where('count', '>', 0).execute();
}
