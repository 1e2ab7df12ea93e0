import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { run, startServe } from '../../e2e/harness.ts';
import type { Bench } from '../bench.ts';
import { withStandIn } from '../measure.ts';
import { benchSeller, eventsFile } from '../submit-job.ts';

const SETTLE_MS = 15_000;
const IDLE_MS = 30_000;
const TICK_MS = 10;

/** `serve` with nothing to do, after it has done something. */
export async function measure(bench: Bench): Promise<void> {
  if (process.platform !== 'linux') return console.log('  Measured only on Linux.');
  await withStandIn(bench, async (url) => {
    const { env } = benchSeller(bench, url);
    const serve = await startServe({ env });
    await run(['submit', eventsFile(bench, 1000)], { env });
    const cpuMs = () => {
      const [user, system] = readFileSync(`/proc/${serve.child.pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11);
      return (Number(user) + Number(system)) * TICK_MS;
    };
    await setTimeout(SETTLE_MS);
    const beforeMs = cpuMs();
    await setTimeout(IDLE_MS);
    console.log(`  ${((100 * (cpuMs() - beforeMs)) / IDLE_MS).toFixed(2)}% of a core over ${IDLE_MS / 1000} s`);
    await serve.stop();
  });
}
