import { sql } from 'kysely';
import { type Ledger, LedgerUnusable, type Sql } from '../ledger.ts';

const VERSION_MIN = 14;
/** Each reader of a queue walks over the entries that have left its index since the last vacuum. */
const VACUUM_OFTEN = sql`autovacuum_vacuum_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.02,
  vacuum_index_cleanup = on`;

/** Makes the ledger's schema unless it is there: one that an administrator made needs no right to make it. */
export async function createSchema(ledger: Ledger, schema: string): Promise<void> {
  const { version, encoding, exists } = await describe(ledger);
  if (version < VERSION_MIN) throw new LedgerUnusable(`PostgreSQL ${version} is too old. Use ${VERSION_MIN} or later.`);
  if (encoding !== 'UTF8') {
    throw new LedgerUnusable(`The database's encoding is ${encoding}. Create it with ENCODING 'UTF8'.`);
  }
  if (exists) return;
  await ledger.write(async (tx) => {
    try {
      await sql`create schema if not exists ${sql.id(schema)}`.execute(tx.db);
    } catch (error) {
      throw new LedgerUnusable(
        `The schema ${schema} cannot be made (${(error as Error).message}). ` +
          `Let the user own the database, or run: CREATE SCHEMA ${schema} AUTHORIZATION the_user`,
      );
    }
  });
}

/** Gives what migrations have added SQLite's order of text, whatever the database's locale, and frequent vacuums. */
export async function tuneTables(ledger: Ledger): Promise<void> {
  if ((await localeColumns(ledger)).length === 0) return;
  await ledger.write(async (tx) => {
    for (const { name, columns } of await localeColumns(tx)) {
      const changes = columns.map((column) => sql`alter ${sql.id(column)} type text collate "C"`);
      await sql`alter table ${sql.id(name)} ${sql.join(changes)}, set (${VACUUM_OFTEN})`.execute(tx.db);
    }
  });
}

async function describe({ db }: Sql): Promise<{ version: number; encoding: string; exists: boolean }> {
  return db
    .selectNoFrom([
      sql<number>`current_setting('server_version_num')::integer / 10000`.as('version'),
      sql<string>`current_setting('server_encoding')`.as('encoding'),
      sql<boolean>`current_schema() is not null`.as('exists'),
    ])
    .executeTakeFirstOrThrow();
}

async function localeColumns({ db }: Sql): Promise<{ name: string; columns: string[] }[]> {
  const found = sql<{ name: string; columns: string[] }>`
    select relname as name, array_agg(attname::text) as columns from pg_class join pg_attribute on attrelid = oid
    where relnamespace = (select oid from pg_namespace where nspname = current_schema()) and relkind = 'r'
    and atttypid = 'text'::regtype and attcollation <> '"C"'::regcollation group by relname`;
  return (await found.execute(db)).rows;
}
