import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { newSeller, type Seller } from '../e2e/seller.ts';
import type { Bench } from './bench.ts';
import { measureRun, withStandIn } from './measure.ts';

const LINES_PER_WRITE = 1000;

/** The same NIP and invoices every time in a run, with an empty ledger each time. */
export function benchSeller(bench: Bench, url = ''): Seller {
  return newSeller(url, bench.folder, bench.seed);
}

export function eventsFile(bench: Bench, count = bench.count): string {
  return bench.once(`events ${count}`, () => {
    const { event, cwd } = benchSeller(bench);
    const path = join(cwd, 'events.ndjson');
    for (let first = 0; first < count; first += LINES_PER_WRITE) {
      const length = Math.min(LINES_PER_WRITE, count - first);
      appendFileSync(path, Array.from({ length }, (_, index) => event(first + index)).join(''));
    }
    return path;
  });
}

/** Times `submit --json`, and throws unless each of `count` inputs got a KSeF number of its own. */
export function measureSubmit(bench: Bench, path: string, count = bench.count, standInArgs: string[] = []) {
  const submit = async (url: string) => {
    const measured = await measureRun(bench, ['submit', '--json', path], { env: benchSeller(bench, url).env });
    const outcomes = measured.json();
    const numbers = new Set(outcomes.map((outcome) => outcome.ksef_number).filter(Boolean));
    if (numbers.size !== count) throw new Error(`submit gave ${numbers.size} KSeF numbers for ${count} invoices`);
    return { ...measured, sessions: new Set(outcomes.map((outcome) => outcome.session_reference)).size };
  };
  return withStandIn(bench, submit, standInArgs);
}

/** The rate that the other ways in are compared with. */
export function ndjsonBaseline(bench: Bench) {
  return bench.once('ndjson baseline', () => measureSubmit(bench, eventsFile(bench)));
}
