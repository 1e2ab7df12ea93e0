import { join } from 'node:path';
import type { Bench } from '../bench.ts';
import { percent, printRuns } from '../measure.ts';
import { benchSeller, measureSubmit, ndjsonBaseline } from '../submit-job.ts';

/** The same invoices as one file each. */
export async function measure(bench: Bench): Promise<void> {
  const { save, invoice, cwd } = benchSeller(bench);
  for (let number = 0; number < bench.count; number++) save(join('invoices', `${number}.xml`), invoice(number));
  const ndjson = await ndjsonBaseline(bench);
  const folder = await measureSubmit(bench, join(cwd, 'invoices'));
  printRuns(bench.count, { 'an NDJSON file': ndjson, 'a folder': folder });
  console.log(`  The folder reaches ${percent(ndjson.wallMs, folder.wallMs)} of the NDJSON rate`);
}
