import type { Bench } from '../bench.ts';
import { printRuns } from '../measure.ts';
import { largeInvoices, measureSubmit } from '../submit-job.ts';

/** Invoices of nearly 3 MB that compress badly. */
export async function measure(bench: Bench): Promise<void> {
  const count = bench.count / 100;
  const large = await measureSubmit(bench, largeInvoices(bench, count), { count });
  printRuns(count, { [`${count} invoices of 3 MB`]: large });
  console.log(
    `  ${large.batches.map((batch) => `${(batch.package_bytes / 1e6).toFixed(0)} MB in ${batch.part_count} parts`)}`,
  );
}
