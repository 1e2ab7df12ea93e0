import { join } from 'node:path';
import { table } from '@ksef-pipeline/cli/report/text';
import { listActions } from '@ksef-pipeline/engine/operate/action-log';
import { listBatches, readBatch } from '@ksef-pipeline/engine/operate/batches';
import { readInvoiceDetail } from '@ksef-pipeline/engine/operate/detail';
import type { InvoiceFilter } from '@ksef-pipeline/engine/operate/filter';
import { readOverview } from '@ksef-pipeline/engine/operate/overview';
import { searchInvoices } from '@ksef-pipeline/engine/operate/search';
import { readSeries } from '@ksef-pipeline/engine/operate/series';
import { DEFAULT_SETTINGS } from '@ksef-pipeline/engine/setup';
import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import { systemClock as clock } from '@ksef-pipeline/ksef/system-clock';
import { openSqliteLedger } from '@ksef-pipeline/ledger/sqlite';
import type { Bench } from '../bench.ts';
import { DORMANT_SELLER, fillLedger, SELLERS } from '../large-ledger.ts';
import { measureRun } from '../measure.ts';

const RUNS = 5;
const DAY_MS = 86_400_000;
/** Nothing listens there, and nothing here calls it. */
const UNUSED_URL = 'http://127.0.0.1:9/v2';

async function timed(name: string, query: () => Promise<unknown>): Promise<string[]> {
  const timesMs: number[] = [];
  for (let turn = 0; turn < RUNS; turn++) {
    const startMs = performance.now();
    await query();
    timesMs.push(performance.now() - startMs);
  }
  timesMs.sort((a, b) => a - b);
  return [name, `${timesMs[RUNS >> 1]?.toFixed(1)} ms`, `${timesMs.at(-1)?.toFixed(1)} ms`];
}

function searches(count: number): Record<string, InvoiceFilter> {
  return {
    newest: {},
    'by invoice number': { q: `FV/${count >> 1}` },
    'by client_ref': { q: `order-${count >> 2}` },
    accepted: { status: ['accepted'] },
    queued: { status: ['queued'] },
    sending: { status: ['sending'] },
    'held, the oldest rows': { status: ['held'] },
    'a group of rejections': { status: ['rejected'], error_code: '410', unresolved: true },
    'a seller': { seller: SELLERS[1] },
    'a seller with the oldest rows': { seller: DORMANT_SELLER },
    'an account with the oldest rows': { account: 'dormant' },
    'a batch': { batch: 'S-500' },
    'a day': { since: '4d', until: '3d' },
    overdue: { owed: true, issued_to: warsawDate(Date.now() - 2 * DAY_MS) },
  };
}

/** What `status` and the console ask of a ledger with twenty times the job's invoices: a million by default. */
export async function measure(bench: Bench): Promise<void> {
  const count = 20 * bench.count;
  const folder = join(bench.folder, 'million');
  const path = join(folder, 'ledger.sqlite');
  await fillLedger(path, count);
  const ledger = await openSqliteLedger({ path, environment: 'simulator', clock });
  const environment = { name: 'test', baseUrl: UNUSED_URL } as const;
  const core = { ledger, clock, environment, sellers: [], settings: DEFAULT_SETTINGS };
  const [some] = (await searchInvoices(core, { batch: 'S-500' })).invoices;
  const rows = [
    [`${count} invoices`, 'median', `worst of ${RUNS}`],
    await timed('overview (status, metrics)', () => readOverview(core)),
    await timed('series of a week', () => readSeries(ledger, clock.nowMs(), 7 * DAY_MS)),
    await timed('an invoice', () => readInvoiceDetail(core, some?.id ?? '')),
    await timed('batches of a seller', () => listBatches(core, { seller: DORMANT_SELLER })),
    await timed('a batch', () => readBatch(core, 'S-500')),
    await timed('actions', () => listActions(ledger)),
  ];
  for (const [name, filter] of Object.entries(searches(count))) {
    if ((await searchInvoices(core, filter)).invoices.length === 0)
      throw new Error(`the search "${name}" found nothing`);
    rows.push(await timed(`search: ${name}`, () => searchInvoices(core, filter)));
  }
  rows.push(await timed('search: a status that none has', () => searchInvoices(core, { status: ['cancelled'] })));
  await ledger.close();
  for (const [name, dataDir] of [
    ['this ledger', folder],
    ['an empty one', join(folder, 'empty')],
  ]) {
    const env = { KSEF_URL: UNUSED_URL, KSEF_DATA_DIR: dataDir };
    rows.push(await timed(`\`status\`, start to exit, on ${name}`, () => measureRun(bench, ['status'], { env })));
  }
  process.stdout.write(table(rows, [1, 2]));
}
