import { table } from '@ksef-pipeline/cli/report/text';
import type { Bench } from '../bench.ts';
import { eventsFile, largeInvoices, measureSubmit } from '../submit-job.ts';

const CAP_BYTES_PER_SECOND = 5_000_000;
const CHOICES = {
  default: {},
  '500kB, 16': { KSEF_PART_SIZE: '500kB', KSEF_UPLOAD_CONCURRENCY: '16' },
  '2MB, 8': { KSEF_PART_SIZE: '2MB', KSEF_UPLOAD_CONCURRENCY: '8' },
  '10MB, 4': { KSEF_PART_SIZE: '10MB', KSEF_UPLOAD_CONCURRENCY: '4' },
  '100MB, 1': { KSEF_PART_SIZE: '100MB', KSEF_UPLOAD_CONCURRENCY: '1' },
};

/** The rate from open to close while each connection is capped, as a multiple of the cap. */
export async function measure(bench: Bench): Promise<void> {
  const standIn = ['--fault', `upload_slow:bytes_per_second=${CAP_BYTES_PER_SECOND}`];
  const [ordinary, large] = [Math.min(bench.count, 10_000), 20];
  const jobs = [
    { path: eventsFile(bench, ordinary), count: ordinary },
    { path: largeInvoices(bench, large), count: large },
  ];
  const rows = [['part size, concurrency', `${ordinary} ordinary invoices`, `${large} of 3 MB`]];
  for (const [name, env] of Object.entries(CHOICES)) {
    const row = [name];
    for (const { path, count } of jobs) {
      const [batch] = (await measureSubmit(bench, path, { count, env, standIn })).batches;
      const bytesPerSecond = (batch.package_bytes * 1000) / (batch.closing_at_ms - batch.opened_at_ms);
      row.push(`${(bytesPerSecond / CAP_BYTES_PER_SECOND).toFixed(1)} times, ${batch.part_count} parts`);
    }
    rows.push(row);
  }
  process.stdout.write(table(rows, [1, 2]));
}
