import { addDays, warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { readMeta, writeMeta } from '@ksef-pipeline/ledger/meta';
import type { Engine } from '../engine.ts';
import type { Term } from '../nodes/coordinator.ts';
import { Alarm } from '../timing/alarm.ts';
import { reconcile } from './reconcile.ts';
import { DIFFERENCES, type Difference, differenceCount } from './report.ts';

export interface ReconcileSchedule {
  everyMs: number;
  /** The period: this many days, today included. */
  days: number;
}

/** When the last run began, and whether it ended well for every context. */
interface LastRun {
  atMs: number;
  isWhole: boolean;
}

const LAST_RUN = 'reconcile_last_run';
const LOGGED_MAX = 100;

/** The duty of comparing the last few days with KSeF, over and over. It never adopts: a person decides that. */
export async function keepReconciling(engine: Engine, schedule: ReconcileSchedule, { stopping }: Term): Promise<void> {
  const { clock, ledger } = engine.core;
  const alarm = new Alarm(clock);
  while (!stopping.aborted) {
    const last = await readMeta<LastRun>(ledger, LAST_RUN);
    const dueAtMs = last ? last.atMs + Math.min(schedule.everyMs, last.isWhole ? schedule.everyMs : HOUR_MS) : 0;
    const atMs = clock.nowMs();
    if (atMs < dueAtMs) {
      await alarm.wait(stopping, dueAtMs);
      continue;
    }
    await ledger.write((tx) => writeMeta(tx, LAST_RUN, { atMs, isWhole: false }));
    const isWhole = await runOnce(engine, schedule.days, stopping).catch((error) => {
      if (!stopping.aborted) throw error;
    });
    if (isWhole) await ledger.write((tx) => writeMeta(tx, LAST_RUN, { atMs, isWhole }));
  }
}

async function runOnce(engine: Engine, days: number, signal: AbortSignal): Promise<boolean> {
  const { clock, log } = engine.core;
  const to = warsawDate(clock.nowMs());
  let logged = 0;
  const onDifferences = async (differences: Difference[]): Promise<void> => {
    for (const difference of differences)
      if (++logged <= LOGGED_MAX) log.warn(difference, DIFFERENCES[difference.kind]);
  };
  const options = { from: addDays(to, 1 - days), to, adopt: false, signal, onDifferences };
  const results = await reconcile(engine, [...engine.connections.keys()], options);
  for (const result of results) {
    if ('error' in result) log.error({ context: result.context }, `The comparison with KSeF failed: ${result.error}`);
    else if (differenceCount(result) > 0) log.error(result, 'The ledger differs from KSeF; `reconcile` lists how');
    else log.info(result, 'The ledger agrees with KSeF');
  }
  return results.every((result) => !('error' in result));
}
