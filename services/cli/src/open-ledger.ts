import { join } from 'node:path';
import type { Clock } from '@ksef-pipeline/ksef/call';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import envPaths from 'env-paths';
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
  const { url, schema } = settings.database;
  const { environment } = settings.ksef;
  if (url) {
    const { openPostgresLedger } = await import('@ksef-pipeline/ledger/postgres');
    return openPostgresLedger({ url, schema, environment, clock });
  }
  const { openSqliteLedger } = await import('@ksef-pipeline/ledger/sqlite');
  const { refuseIfMoved } = await import('@ksef-pipeline/ledger/postgres/retire');
  const ledger = await openSqliteLedger({ path: embeddedLedgerPath(settings), environment, clock });
  await refuseIfMoved(ledger).catch(async (error) => {
    await ledger.close();
    throw error;
  });
  return ledger;
}
