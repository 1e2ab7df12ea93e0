import { join } from 'node:path';
import type { Bench } from '../bench.ts';
import { type Measured, measureRun, printRuns, withStandIn } from '../measure.ts';
import { benchSeller, eventsFile } from '../submit-job.ts';

/** Every invoice is rejected once and replayed to its number; then the archive is replayed into a new ledger. */
export async function measure(bench: Bench): Promise<void> {
  const { count } = bench;
  const rejectAll = ['--fault', 'invoice_rejected:probability=1'];
  let { env } = benchSeller(bench);
  await withStandIn(
    bench,
    (url) => measureRun(bench, ['submit', eventsFile(bench)], { env: { ...env, KSEF_URL: url } }, 1),
    rejectAll,
  );

  const replay = (args: string[], check: (report: Record<string, never>) => unknown) =>
    withStandIn(bench, async (url): Promise<Measured> => {
      const measured = await measureRun(bench, ['replay', '--json', ...args], { env: { ...env, KSEF_URL: url } });
      if (check(JSON.parse(measured.stdout)) !== count)
        throw new Error(`replay ${args.join(' ')} gave ${measured.stdout}`);
      return measured;
    });
  const accepted = ({ outcomes }: Record<string, { accepted?: number }>) => outcomes?.accepted;
  const runs = {
    'rejected, dry run': await replay(['--status', 'rejected', '--dry-run'], (report) => report.matched),
    'rejected, to their numbers': await replay(['--status', 'rejected'], accepted),
    'outcomes again': await replay(['--status', 'accepted', '--outcomes'], (report) => report.matched),
  };
  await withStandIn(bench, (url) => measureRun(bench, ['archive', 'write'], { env: { ...env, KSEF_URL: url } }));
  env = Object.assign(benchSeller(bench).env, { KSEF_ARCHIVE_DIR: join(env.KSEF_DATA_DIR, 'archive') });
  printRuns(count, { ...runs, 'the archive, into a new ledger': await replay(['--archive'], accepted) });
}
