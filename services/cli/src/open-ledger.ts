import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Clock } from '@ksef-pipeline/ksef/call';
import { oldestWaiting } from '@ksef-pipeline/ledger/invoices/owed';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import { readMove, refuseIfMoved } from '@ksef-pipeline/ledger/postgres/retire';
import envPaths from 'env-paths';
import { CommandError } from './failure.ts';
import type { Secret } from './settings/declare.ts';
import type { Settings } from './settings/schema.ts';

export function dataDirOf({ process, ksef }: Settings): string {
  return process.dataDir ?? join(envPaths('ksef-pipeline', { suffix: '' }).data, ksef.environment);
}

export function embeddedLedgerPath(settings: Settings): string {
  return join(dataDirOf(settings), 'ledger.sqlite');
}

/** Where the ledger is, for people. It holds no secret. */
export async function ledgerPlace(settings: Settings): Promise<string> {
  const { url, schema } = settings.database;
  if (!url) return embeddedLedgerPath(settings);
  const { Connection } = await import('@ksef-pipeline/ledger/postgres/connection');
  return `${new Connection(await url()).address}, schema ${schema}`;
}

/** Only the driver that is wanted is loaded. */
export async function openLedger(settings: Settings, clock: Clock): Promise<Ledger> {
  const { url } = settings.database;
  if (url) {
    await refuseToStrand(settings, clock);
    return openDatabase(url, settings, clock);
  }
  const ledger = await openEmbedded(settings, clock);
  await refuseIfMoved(ledger).catch(async (error) => {
    await ledger.close();
    throw error;
  });
  return ledger;
}

export async function openDatabase(url: Secret, { database, ksef }: Settings, clock: Clock): Promise<Ledger> {
  const { openPostgresLedger } = await import('@ksef-pipeline/ledger/postgres');
  return openPostgresLedger({ url, schema: database.schema, environment: ksef.environment, clock });
}

export async function openEmbedded(settings: Settings, clock: Clock): Promise<Ledger> {
  const { openSqliteLedger } = await import('@ksef-pipeline/ledger/sqlite');
  return openSqliteLedger({ path: embeddedLedgerPath(settings), environment: settings.ksef.environment, clock });
}

/** Setting DATABASE_URL alone must not leave acknowledged invoices where nothing will ever look. */
async function refuseToStrand(settings: Settings, clock: Clock): Promise<void> {
  const path = embeddedLedgerPath(settings);
  if (!existsSync(path)) return;
  const embedded = await openEmbedded(settings, clock);
  try {
    if ((await readMove(embedded))?.isDone || !(await oldestWaiting(embedded))) return;
  } finally {
    await embedded.close();
  }
  throw new CommandError(
    `DATABASE_URL is set, but invoices are still waiting in the embedded ledger at ${path}. ` +
      'Bring them along with `ksef-pipeline move-ledger`, or set KSEF_DATA_DIR to another folder',
  );
}
