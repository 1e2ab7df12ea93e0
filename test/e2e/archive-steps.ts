import { hash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { directoryStore } from '@ksef-pipeline/archive/directory';
import type { Store } from '@ksef-pipeline/archive/store';
import { readInvoiceXml, readUpo } from '@ksef-pipeline/engine/archive/documents';
import { addDays, warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import { systemClock } from '@ksef-pipeline/ksef/system-clock';
import { openSqliteLedger } from '@ksef-pipeline/ledger/sqlite';
import { expect } from 'vitest';
import { type Env, run } from './harness.ts';
import type { Seller } from './seller.ts';
import { control } from './simulator-control.ts';

export const tomorrow = () => addDays(warsawDate(Date.now()), 1);
const hashOf = (xml: string) => hash('sha256', xml, 'base64');

export function filesUnder(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
}

/** A seller's installation, whose bodies leave the ledger as soon as they are archived. */
export function installationOf(seller: Seller, more: Env = {}) {
  const archiveDir = join(seller.cwd, 'archive');
  const dataDir = seller.env.KSEF_DATA_DIR;
  const env = { ...seller.env, KSEF_ARCHIVE_DIR: archiveDir, KSEF_ARCHIVE_PRUNE_AFTER: '0s', ...more };

  async function command(args: string[], status = 0, input = '') {
    const ended = await run([...args, '--json'], { env, cwd: seller.cwd, input });
    expect(ended.status, ended.stderr + ended.stdout.slice(0, 2000)).toBe(status);
    return ended;
  }

  return {
    env,
    archiveDir,
    dataDir,
    command,
    report: async (args: string[], status = 0) => (await command(args, status)).json()[0],
    submit: async (events: string[], status = 0) => (await command(['submit', '-'], status, events.join(''))).json(),
    archived: (shelf = 'sent') => filesUnder(join(archiveDir, shelf)),
    dropLedger: () => rmSync(dataDir, { recursive: true }),
    ledgerFiles: () => Buffer.concat(filesUnder(dataDir).map((file) => readFileSync(file))),
    sessionsAtKsef: async () => (await control(env.KSEF_URL, 'GET', 'sessions')).length,
    /** KSeF rejects these bytes from now on, and no others. */
    async reject(...invoices: string[]) {
      const fault = invoices.length > 0 ? { hashes: invoices.map(hashOf) } : undefined;
      await control(env.KSEF_URL, fault ? 'PUT' : 'DELETE', 'faults/invoice_rejected', fault);
    },
    /** Other software has sent these. */
    async plant(...invoices: string[]) {
      await control(env.KSEF_URL, 'POST', 'invoices', { invoices });
    },
    /** Looks into the embedded ledger, and reads documents as the API does. */
    async inspect(ids: unknown[] = [], reference = '', archive: Store = directoryStore(archiveDir)) {
      const path = join(dataDir, 'ledger.sqlite');
      const ledger = await openSqliteLedger({ path, environment: 'simulator', clock: systemClock });
      try {
        const xml = await Promise.all(ids.map((id) => readInvoiceXml({ ledger, archive }, Number(id))));
        return {
          xml: xml.map((bytes) => bytes && Buffer.from(bytes).toString()),
          upo: (await readUpo({ ledger, archive }, reference)).join(''),
          segments: await ledger.db.selectFrom('segments').selectAll().execute(),
          upos: await ledger.db.selectFrom('upos').select('session_reference').execute(),
          rows: await ledger.db.selectFrom('invoices').selectAll().orderBy('id').execute(),
        };
      } finally {
        await ledger.close();
      }
    },
  };
}
