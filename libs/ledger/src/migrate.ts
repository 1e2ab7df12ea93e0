import { sql } from 'kysely';
import { type Ledger, LedgerUnusable, type Sql } from './ledger.ts';
import { readMeta, writeMeta } from './meta.ts';
import { core } from './migrations/001-core.ts';
import { accounts } from './migrations/002-accounts.ts';
import { archive } from './migrations/003-archive.ts';
import { operators } from './migrations/004-operators.ts';
import { downloads } from './migrations/005-downloads.ts';

/** Forward only: once released, an entry never changes. The schema's version is the number applied. */
const MIGRATIONS: ((sql: Sql) => Promise<void>)[] = [core, accounts, archive, operators, downloads];

/** Brings the schema up to date, and refuses a newer schema or another KSeF environment's ledger. */
export async function migrate(ledger: Ledger, environment: string): Promise<void> {
  if ((await checkedVersion(ledger, environment)) === MIGRATIONS.length) return;
  await ledger.write(async (tx) => {
    // Another process may have migrated while this one waited for its turn.
    const version = await checkedVersion(tx, environment);
    if (version === 0) {
      await sql`create table meta (name text primary key, value text not null)`.execute(tx.db);
      await writeMeta(tx, 'environment', environment);
    }
    for (const migration of MIGRATIONS.slice(version)) await migration(tx);
    await writeMeta(tx, 'schema_version', MIGRATIONS.length);
  });
}

async function checkedVersion(from: Sql, environment: string): Promise<number> {
  if (!(await from.dialect.hasTable(from.db, 'meta'))) return 0;
  const version = (await readMeta<number>(from, 'schema_version')) ?? 0;
  if (version > MIGRATIONS.length) {
    throw new LedgerUnusable(
      `The ledger has schema version ${version}, and this release knows up to ${MIGRATIONS.length}. ` +
        'Upgrade ksef-pipeline.',
    );
  }
  const own = await readMeta<string>(from, 'environment');
  if (own !== environment) {
    throw new LedgerUnusable(
      `The ledger belongs to the ${own} environment, and the settings name ${environment}. ` +
        'Give each environment its own KSEF_DATA_DIR or DATABASE_URL.',
    );
  }
  return version;
}
