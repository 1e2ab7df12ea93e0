import { join } from 'node:path';
import { table } from '@ksef-pipeline/cli/report/text';
import type { Env } from '../../e2e/harness.ts';
import type { Bench } from '../bench.ts';
import { type Measured, measureRun, withStandIn } from '../measure.ts';
import { benchSeller, eventsFile } from '../submit-job.ts';

/** `archive verify` and `archive restore` on the directory that `submit` left, and what writing it costs. */
export async function measure(bench: Bench): Promise<void> {
  const { env } = await withStandIn(bench, async (url) => {
    const seller = benchSeller(bench, url);
    const env = { ...seller.env, KSEF_ARCHIVE_DIR: join(seller.cwd, 'archive') };
    await measureRun(bench, ['submit', eventsFile(bench)], { env });
    return { env };
  });
  const archive = (args: string[], more: Env = {}) =>
    measureRun(bench, ['archive', ...args, '--json'], { env: { ...env, ...more } });
  const verify = await archive(['verify']);
  const restore = await archive(['restore'], { KSEF_DATA_DIR: `${env.KSEF_DATA_DIR}-restored` });
  // Pruning finds that the new folder lacks every file, and so all are written again.
  const elsewhere = { KSEF_ARCHIVE_DIR: `${env.KSEF_ARCHIVE_DIR}-new`, KSEF_ARCHIVE_PRUNE_AFTER: '0s' };
  const write = await archive(['write', '--adopt'], elsewhere);

  const [{ invoices: verified, bytes } = {}] = verify.json();
  const restored = (restore.json()[0]?.invoices as { accepted: number } | undefined)?.accepted;
  const counts = [verified, restored, write.json()[0]?.invoices];
  if (counts.some((count) => count !== bench.count)) throw new Error(`${bench.count} invoices gave ${counts}`);
  printCommands(bench.count, { 'archive verify': verify, 'archive restore': restore, 'write and prune': write });
  console.log(`  The archive takes ${(Number(bytes) / bench.count).toFixed(0)} bytes an invoice`);
}

function printCommands(count: number, runs: Record<string, Measured>): void {
  const rows = Object.entries(runs).map(([name, { wallMs, cpuMs, peakBytes }]) => [
    name,
    `${(wallMs / 1000).toFixed(1)} s`,
    ((count * 1000) / wallMs).toFixed(0),
    `${((cpuMs * 1000) / count).toFixed(0)} µs`,
    `${(peakBytes / 1e6).toFixed(0)} MB`,
  ]);
  process.stdout.write(table([['', 'wall', 'invoices/s', 'CPU each', 'peak memory'], ...rows], [1, 2, 3, 4]));
}
