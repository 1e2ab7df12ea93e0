import { join } from 'node:path';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import type { Bench } from '../bench.ts';
import { percent, printRuns } from '../measure.ts';
import { benchSeller, measureSubmit, ndjsonBaseline, writeEvents } from '../submit-job.ts';

const INVOICES_EACH = 100;

/** The same number of invoices from many sellers, in one file. Each seller logs in and has its own session. */
export async function measure(bench: Bench): Promise<void> {
  const nips = Array.from({ length: bench.count / INVOICES_EACH }, (_, index) => sampleNip(bench.seed + 1 + index));
  const { invoice, cwd, save } = benchSeller(bench);
  const config = save(
    'sellers.yaml',
    `sellers:\n${nips.map((nip) => `  - { nip: ${nip}, token: t${nip} }\n`).join('')}`,
  );
  const submit = (sellerAt: (index: number) => number) => {
    const eventAt = (index: number) => ({
      client_ref: `order-${index}`,
      xml: invoice(index, { sellerNip: nips[sellerAt(index)] }),
    });
    // KSeF allows one address 60 login calls a second. Waiting for that would be all that this measured.
    const options = { env: { KSEF_CONFIG: join(cwd, config) }, standIn: ['--no-rate-limits'] };
    return measureSubmit(bench, writeEvents(bench, bench.count, eventAt), options);
  };
  const one = await ndjsonBaseline(bench);
  const inTurn = await submit((index) => Math.floor(index / INVOICES_EACH));
  const mixed = await submit((index) => index % nips.length);
  printRuns(bench.count, {
    'one seller': one,
    [`${nips.length}, one after another`]: inTurn,
    [`${nips.length}, mixed`]: mixed,
  });
  console.log(`  ${percent(one.wallMs, inTurn.wallMs)} and ${percent(one.wallMs, mixed.wallMs)} of one seller's rate`);
}
