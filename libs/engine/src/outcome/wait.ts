import { slices } from '@ksef-pipeline/ledger/bulk';
import { anyUnderWay } from '@ksef-pipeline/ledger/invoices/view';
import type { Core } from '../setup.ts';
import { Alarm } from '../timing/alarm.ts';

/** Asks `isOver` now and after each change to the ledger, at least `restMs` apart, until it says yes or the signal aborts. */
export async function waitUntil(
  core: Core,
  isOver: () => Promise<boolean>,
  signal: AbortSignal,
  restMs = 0,
): Promise<void> {
  const { clock, ledger, settings } = core;
  const alarm = new Alarm(clock);
  const stops = (['outbox', 'contexts'] as const).map((topic) => ledger.listen(topic, () => alarm.ring()));
  try {
    while (!signal.aborted && !(await isOver())) {
      if (restMs >= 1) await new Alarm(clock).wait(signal, clock.nowMs() + restMs);
      await alarm.wait(signal, clock.nowMs() + settings.leaseMs);
    }
  } finally {
    for (const stop of stops) stop();
  }
}

/** Until none of these will move on without a person. Asking about many costs more, so it is done less often. */
export async function waitUntilResting(core: Core, ids: number[], signal: AbortSignal): Promise<void> {
  for (const slice of slices(ids, 1000)) {
    await waitUntil(core, async () => !(await anyUnderWay(core.ledger, slice)), signal, slice.length / 20);
  }
}
