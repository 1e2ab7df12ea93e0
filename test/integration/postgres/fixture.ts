import { systemClock } from '@ksef-pipeline/ksef/system-clock';
import { openPostgresLedger, type PostgresOptions } from '@ksef-pipeline/ledger/postgres';
import { afterAll, beforeAll } from 'vitest';
import { type PostgresServer, startPostgres } from '../../../infra/servers/postgres.ts';

/** One server for the calling file, with one database to begin with. */
export function usePostgres(settings?: Record<string, string>) {
  const fixture = { server: undefined as unknown as PostgresServer, url: '' };
  beforeAll(async () => {
    fixture.server = await startPostgres(settings);
    fixture.url = await fixture.server.createDatabase();
  });
  afterAll(() => fixture.server?.close());
  return fixture;
}

export function openAt(url: string, options: Partial<PostgresOptions> = {}) {
  const defaults = { schema: 'ksef_pipeline', environment: 'simulator', clock: systemClock };
  return openPostgresLedger({ url: async () => url, ...defaults, ...options });
}
