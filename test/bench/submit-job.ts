import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import type { Env } from '../e2e/harness.ts';
import { newSeller, type Seller } from '../e2e/seller.ts';
import type { Bench } from './bench.ts';
import { measureRun, withStandIn } from './measure.ts';

const LINES_PER_WRITE = 1000;

/** The same NIP and invoices every time in a run, with an empty ledger each time. */
export function benchSeller(bench: Bench, url = ''): Seller {
  return newSeller(url, bench.folder, bench.seed);
}

export function writeEvents(bench: Bench, count: number, eventAt: (index: number) => object): string {
  const path = join(benchSeller(bench).cwd, 'events.ndjson');
  for (let first = 0; first < count; first += LINES_PER_WRITE) {
    const length = Math.min(LINES_PER_WRITE, count - first);
    appendFileSync(path, Array.from({ length }, (_, index) => `${JSON.stringify(eventAt(first + index))}\n`).join(''));
  }
  return path;
}

export function eventsFile(bench: Bench, count = bench.count): string {
  return bench.once(`events ${count}`, () => {
    const { invoice } = benchSeller(bench);
    return writeEvents(bench, count, (index) => ({ client_ref: `order-${index}`, xml: invoice(index) }));
  });
}

/** A folder of invoices just under KSeF's 3 MB. */
export function largeInvoices(bench: Bench, count: number): string {
  const { cwd, invoice, save } = benchSeller(bench);
  for (let index = 0; index < count; index++) save(`${index}.xml`, invoice(index, { attachmentBytes: 2_950_000 }));
  return cwd;
}

interface SubmitOptions {
  count?: number;
  env?: Env;
  /** Arguments of the stand-in. */
  standIn?: string[];
}

/** Times `submit --json`, and throws unless each of `count` inputs got a KSeF number of its own. */
export function measureSubmit(bench: Bench, path: string, { count = bench.count, env, standIn }: SubmitOptions = {}) {
  const submit = async (url: string) => {
    const settings = { ...benchSeller(bench, url).env, ...env };
    const measured = await measureRun(bench, ['submit', '--json', path], { env: settings });
    const outcomes = measured.json();
    const numbers = new Set(outcomes.map((outcome) => outcome.ksef_number).filter(Boolean));
    if (numbers.size !== count) throw new Error(`submit gave ${numbers.size} KSeF numbers for ${count} invoices`);
    const ledger = new DatabaseSync(join(settings.KSEF_DATA_DIR, 'ledger.sqlite'));
    const batches = ledger.prepare('select * from sessions').all();
    ledger.close();
    return { ...measured, batches, sessions: new Set(outcomes.map((outcome) => outcome.session_reference)).size };
  };
  return withStandIn(bench, submit, standIn);
}

/** The rate that the other ways in are compared with. */
export function ndjsonBaseline(bench: Bench) {
  return bench.once('ndjson baseline', () => measureSubmit(bench, eventsFile(bench)));
}
