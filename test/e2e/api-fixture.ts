import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createApi } from '@ksef-pipeline/api/api';
import { directoryStore } from '@ksef-pipeline/archive/directory';
import { openLedger } from '@ksef-pipeline/cli/open-ledger';
import { accountsOf } from '@ksef-pipeline/cli/settings/accounts';
import { loadSettings } from '@ksef-pipeline/cli/settings/load';
import { createKey } from '@ksef-pipeline/engine/accounts/keys';
import { startEngine } from '@ksef-pipeline/engine/engine';
import { createQuota } from '@ksef-pipeline/engine/quota/quota';
import { DEFAULT_SETTINGS } from '@ksef-pipeline/engine/setup';
import { createInlineTasks } from '@ksef-pipeline/engine/tasks/inline';
import { childController } from '@ksef-pipeline/engine/timing/signals';
import { sampleInvoice, sampleNip } from '@ksef-pipeline/invoice/samples';
import { systemClock } from '@ksef-pipeline/ksef/system-clock';
import { sql } from 'kysely';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';

export const SELLER = sampleNip(1);
export const BUYER = sampleNip(2);

const tasks = createInlineTasks(fileURLToPath(new URL('../../dist/schemas', import.meta.url)));

const API_SETTINGS = {
  trustedProxies: [],
  loginExempt: [],
  bodyBytesMax: 1_000_000,
  requestTimeoutMs: 30_000,
  connectionsMax: 100,
  answersKeptMs: 86_400_000,
};

let issued = 0;

/** A valid event with a number of its own. */
export function event(fields = {}, options = {}) {
  const seed = ++issued;
  const invoice = { seed, sellerNip: SELLER, buyerNip: BUYER, number: `FV/${seed}`, issueDate: '2026-12-01' };
  return { xml: sampleInvoice({ ...invoice, lineCount: 1, ...options }), ...fields };
}

/** Nodes of the API on one ledger, in this process. They send nothing, and their clock moves only when told to. */
export async function openSite(file = {}, env = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'ksef-api-'));
  const closers = [() => rmSync(folder, { recursive: true, force: true })];
  onTestFinished(async () => {
    for (const close of closers) await close();
  });
  const clock = { atMs: Date.parse('2027-01-05T08:00:00Z'), nowMs: () => clock.atMs, sleep: systemClock.sleep };

  async function start(ownFile = file, apiSettings = {}) {
    const config = join(folder, 'settings.yaml');
    writeFileSync(config, JSON.stringify(ownFile));
    const settings = await loadSettings({ config }, { KSEF_URL: 'http://127.0.0.1/v2', KSEF_DATA_DIR: folder, ...env });
    const accounts = accountsOf(settings);
    const stored = await openLedger(settings, clock);
    // PostgreSQL has a clock of its own.
    const ledger = { ...stored, write: (work) => stored.write((tx) => work({ ...tx, nowMs: clock.atMs })) };
    const engine = await startEngine({
      ledger,
      clock,
      tasks,
      log: pino({ level: process.env.API_LOG ?? 'silent' }),
      transport: () => Promise.reject(new Error('These nodes call nobody')),
      environment: { name: 'test', baseUrl: settings.ksef.baseUrl },
      sellers: [{ context: { type: 'Nip', value: SELLER }, credentials: async () => ({ token: 'unused' }) }],
      settings: { ...DEFAULT_SETTINGS, spoolDir: folder, leaseMs: 3_600_000 },
      role: 'reader',
      quota: createQuota(accounts),
    });
    const draining = childController();
    const app = await createApi({
      engine,
      accounts,
      archive: directoryStore(join(folder, 'archive')),
      draining: draining.signal,
      settings: { ...API_SETTINGS, ...apiSettings },
    });
    closers.unshift(
      () => app.close(),
      () => engine.close(),
      () => stored.close(),
    );
    return { app, engine, ledger, draining, as: (key: string) => clientOf(app, key) };
  }

  const node = await start();
  const key = async (options = {}) => {
    const made = { name: 'till', account: 'default', scopes: ['submit', 'read'], mode: 'live', ...options };
    return (await createKey(node.ledger, made, 'test')).key;
  };
  const rename = (from: string, to: string) =>
    node.ledger.write(({ db }) => sql.raw(`alter table ${from} rename to ${to}`).execute(db));
  const liveKey = await key();
  return {
    ...node,
    clock,
    start,
    key,
    liveKey,
    client: node.as(liveKey),
    rows: (table: string) => node.ledger.db.selectFrom(table).selectAll().execute(),
    /** Makes a table unreadable, and gives the way to mend it. */
    async lose(table: string) {
      await rename(table, 'lost');
      return () => rename('lost', table);
    },
  };
}

function clientOf(app, key: string) {
  async function call(request, headers = {}) {
    const reply = await app.inject({ ...request, headers: { authorization: `Bearer ${key}`, ...headers } });
    const body = reply.headers['content-type']?.startsWith('application/json') ? reply.json() : reply.body;
    return { status: reply.statusCode, headers: reply.headers, body, code: body.error?.code };
  }
  return {
    call,
    get: (url: string, headers?) => call({ url }, headers),
    post: (payload, headers?) => call({ method: 'POST', url: '/v1/invoices', payload }, headers),
    batch: (invoices, headers?) => call({ method: 'POST', url: '/v1/invoices/batch', payload: { invoices } }, headers),
  };
}
