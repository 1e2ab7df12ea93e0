import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import { startSimulator } from '@ksef-pipeline/simulator/server';
import type { Bench } from '../bench.ts';
import { measureRun, percent, printRuns } from '../measure.ts';
import { benchSeller } from '../submit-job.ts';

const PLANTED_AT_ONCE = 5000;

/** From KSeF to the ledger and the archive, by export, at the job's size and at four times that. */
export async function measure(bench: Bench): Promise<void> {
  const small = await measureSync(bench, bench.count);
  printRuns(bench.count, { [`sync of ${bench.count}`]: small });
  const large = await measureSync(bench, 4 * bench.count);
  printRuns(4 * bench.count, { [`sync of ${4 * bench.count}`]: large });
  console.log(`  Four times the invoices take ${percent(large.peakBytes, small.peakBytes)} of the memory`);
}

/** The stand-in runs in this process, with no rate limits: they would cap the run at 160,000 invoices an hour. */
async function measureSync(bench: Bench, count: number) {
  const { url, simulator, close } = await startSimulator({ port: 0, rateLimits: 'off', exportMs: 0, xsd: false });
  try {
    const { env, nip, invoice } = benchSeller(bench, url);
    const parties = { sellerNip: sampleNip(bench.seed + 1), buyerNip: nip };
    const args = ['sync', '--json', '--role', 'buyer', '--from', warsawDate(Date.now() - 86_400_000)];
    for (let first = 0; first < count; first += PLANTED_AT_ONCE) {
      const length = Math.min(PLANTED_AT_ONCE, count - first);
      const bodies = Array.from({ length }, (_, index) => invoice(first + index, parties));
      simulator.plant(bodies, { atMs: Date.now() - 3_600_000 - count + first });
    }
    const before = process.cpuUsage();
    const measured = await measureRun(bench, args, { env });
    const { user, system } = process.cpuUsage(before);
    const downloaded = measured.json()[0]?.downloaded;
    if (downloaded !== count) throw new Error(`sync downloaded ${downloaded} of ${count} invoices`);
    return { ...measured, standInCpuMs: (user + system) / 1000 };
  } finally {
    await close();
  }
}
