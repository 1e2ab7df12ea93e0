import type { Status } from '@ksef-pipeline/engine/outcome/outcome';
import { childController } from '@ksef-pipeline/engine/timing/signals';
import { count } from '@ksef-pipeline/engine/words';
import { slices } from '@ksef-pipeline/ledger/bulk';
import { withProgress } from '../report/progress.ts';
import type { Runtime } from '../runtime.ts';
import { HURRIED_DRAIN_MS } from '../submit/submit-files.ts';

const SLICE_INVOICES = 1000;

/** Has the invoices sent now, and counts their outcomes once each is final or held, or the wait is over. */
export async function followReplayed(
  { engine, settings }: Runtime,
  ids: number[],
  interrupt: AbortSignal,
  timeoutMs: number | undefined,
): Promise<Partial<Record<Status, number>>> {
  const waiting = childController(interrupt);
  if (timeoutMs !== undefined) setTimeout(() => waiting.abort(), timeoutMs).unref();
  const counts: Partial<Record<Status, number>> = {};
  let followed = 0;
  if (ids.length > 0 && !interrupt.aborted) await engine.sendNow();
  await withProgress(
    () => ({ share: followed / Math.max(1, ids.length), text: `${count(followed)} of ${count(ids.length)} settled` }),
    async () => {
      for (const slice of slices(ids, SLICE_INVOICES)) {
        for (const { status } of await engine.waitFor(slice.map(String), waiting.signal))
          counts[status] = (counts[status] ?? 0) + 1;
        followed += slice.length;
      }
    },
  );
  const isHurried = waiting.signal.aborted || counts.held !== undefined;
  await engine.stop(AbortSignal.timeout(isHurried ? HURRIED_DRAIN_MS : settings.process.drainDeadline));
  return counts;
}
