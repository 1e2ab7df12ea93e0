import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { sql } from 'kysely';
import { afterAll } from 'vitest';
import { ledgerContract } from '../test/contract.ts';
import { openSqliteLedger } from './sqlite.ts';

// Memory-backed where there is such a place, since each test makes a ledger.
const folder = mkdtempSync(join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'ksef-contract-'));
const clock = { nowMs: Date.now, sleep: (ms: number, signal?: AbortSignal) => setTimeout(ms, undefined, { signal }) };
let ledgers = 0;

afterAll(() => rmSync(folder, { recursive: true }));

ledgerContract(() => {
  const path = join(folder, `${ledgers++}.sqlite`);
  return {
    open: (environment = 'test') => openSqliteLedger({ path, environment, clock }),
    async fill({ db }) {
      // A limit below the present size is taken to mean that size.
      await sql`pragma max_page_count = 1`.execute(db);
      return async () => void (await sql`pragma max_page_count = 1000000`.execute(db));
    },
  };
});
