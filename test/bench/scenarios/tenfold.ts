import type { Bench } from '../bench.ts';
import { printRuns } from '../measure.ts';
import { eventsFile, measureSubmit, ndjsonBaseline } from '../submit-job.ts';

/** Ten times the invoices. KSeF's limits are lifted, or they and not the pipeline would set the time. */
export async function measure(bench: Bench): Promise<void> {
  const count = bench.count * 10;
  const small = await ndjsonBaseline(bench);
  const large = await measureSubmit(bench, eventsFile(bench, count), { count, standIn: ['--no-rate-limits'] });
  printRuns(count, { [`${count} invoices`]: large });
  const [time, memory] = [large.wallMs / small.wallMs, large.peakBytes / small.peakBytes];
  console.log(`  ${time.toFixed(1)} times the time and ${memory.toFixed(2)} times the memory of ${bench.count}`);
}
