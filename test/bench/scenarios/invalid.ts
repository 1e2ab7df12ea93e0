import type { Bench } from '../bench.ts';
import { measureRun, percent, printRuns, withStandIn } from '../measure.ts';
import { benchSeller, ndjsonBaseline, writeEvents } from '../submit-job.ts';

/** Every invoice breaks the schema, as after a bad release of the producer. */
export async function measure(bench: Bench): Promise<void> {
  const { invoice } = benchSeller(bench);
  const path = writeEvents(bench, bench.count, (index) => ({
    client_ref: `order-${index}`,
    xml: invoice(index).replace(/(<P_15>\d+)\./, '$1,'),
  }));
  const valid = await ndjsonBaseline(bench);
  const invalid = await withStandIn(bench, (url) =>
    measureRun(bench, ['submit', '--json', path], benchSeller(bench, url), 1),
  );
  const refused = invalid.json().filter((outcome) => outcome.error?.code === 'schema').length;
  if (refused !== bench.count) throw new Error(`${refused} of ${bench.count} invoices were refused`);
  printRuns(bench.count, { valid, invalid });
  console.log(`  ${percent(valid.wallMs, invalid.wallMs)} of the rate of valid invoices`);
}
