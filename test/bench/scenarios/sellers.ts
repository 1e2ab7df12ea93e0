import { sampleNip } from '@ksef-pipeline/invoice/samples';
import type { Bench } from '../bench.ts';
import { percent, printRuns } from '../measure.ts';
import { benchSeller, measureSubmit, ndjsonBaseline, writeEvents } from '../submit-job.ts';

const INVOICES_EACH = 100;

/** The same number of invoices from many sellers, mixed in one file. Each seller logs in and has its own session. */
export async function measure(bench: Bench): Promise<void> {
  const nips = Array.from({ length: bench.count / INVOICES_EACH }, (_, index) => sampleNip(bench.seed + 1 + index));
  const { invoice, cwd, save } = benchSeller(bench);
  const path = writeEvents(bench, bench.count, (index) => ({
    client_ref: `order-${index}`,
    xml: invoice(index, { sellerNip: nips[index % nips.length] }),
  }));
  const config = save(
    'sellers.yaml',
    `sellers:\n${nips.map((nip) => `  - { nip: ${nip}, token: t${nip} }\n`).join('')}`,
  );
  const one = await ndjsonBaseline(bench);
  // KSeF allows one address 60 login calls a second. Waiting for that would be all that this measured.
  const many = await measureSubmit(bench, path, {
    env: { KSEF_CONFIG: `${cwd}/${config}` },
    standIn: ['--no-rate-limits'],
  });
  printRuns(bench.count, { 'one seller': one, [`${nips.length} sellers`]: many });
  console.log(`  ${percent(one.wallMs, many.wallMs)} of one seller's rate, in ${many.sessions} sessions`);
}
