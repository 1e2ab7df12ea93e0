import { table } from '@ksef-pipeline/cli/report/text';
import type { Bench } from '../bench.ts';
import { type Measured, measureRun, withStandIn } from '../measure.ts';
import { benchSeller } from '../submit-job.ts';

const RUNS = 7;

async function median(runOnce: (turn: number) => Promise<Measured>): Promise<string> {
  const timesMs: number[] = [];
  for (let turn = 0; turn < RUNS; turn++) timesMs.push((await runOnce(turn)).wallMs);
  return `${timesMs.sort((a, b) => a - b)[RUNS >> 1]?.toFixed(0)} ms`;
}

/** One invoice, from process start to exit. */
export async function measure(bench: Bench): Promise<void> {
  await withStandIn(bench, async (url) => {
    const seller = benchSeller(bench, url);
    const file = (number: number) => seller.save(`${number}.xml`, seller.invoice(number));
    const rows = [
      ['', `median of ${RUNS}`],
      ['--help', await median(() => measureRun(bench, ['--help']))],
      ['validate', await median((turn) => measureRun(bench, ['validate', file(turn)], seller))],
      ['submit --urgent', await median((turn) => measureRun(bench, ['submit', '--urgent', file(turn)], seller))],
    ];
    process.stdout.write(table(rows, [1]));
  });
}
