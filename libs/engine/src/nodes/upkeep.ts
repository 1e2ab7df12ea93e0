import { DAY_MS, HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { pruneCalls } from '@ksef-pipeline/ledger/calls';
import { readContexts, updateContexts } from '@ksef-pipeline/ledger/contexts';
import { pruneFlow } from '@ksef-pipeline/ledger/flow';
import { readHeldSince } from '@ksef-pipeline/ledger/invoices/held';
import { pruneOutbox } from '@ksef-pipeline/ledger/outbox';
import { ISSUED_TOO_EARLY } from '../intake/admission.ts';
import { readmit } from '../intake/readmit.ts';
import { stoppedContexts } from '../send/context-holds.ts';
import type { Core } from '../setup.ts';
import { Alarm } from '../timing/alarm.ts';
import type { Term } from './coordinator.ts';

const OUTBOX_KEPT_MS = 7 * DAY_MS;
const UPKEEP_EVERY_MS = 600_000;

/** A start may bring new credentials or a new cut-off date, so what was held for want of them gets another try. */
export async function applySettings(core: Core, contexts: string[]): Promise<void> {
  await core.ledger.write((tx) => updateContexts(tx, contexts, { hold: null }));
  // A command without the setting must not release what the service holds back.
  if (core.role !== 'service' && core.settings.issuedNotBefore === undefined) return;
  const releaseSome = (): Promise<number> =>
    core.ledger.write(async (tx) => {
      const held = await readHeldSince(tx, ISSUED_TOO_EARLY, core.settings.issuedNotBefore ?? '', 1000);
      await readmit(core, tx, held, 'released');
      return held.length;
    });
  while ((await releaseSome()) > 0);
}

/** Drops what has served its purpose, and holds the invoices of sellers that have left the settings. */
export async function keepUp(core: Core, { stopping }: Term): Promise<void> {
  const alarm = new Alarm(core.clock);
  while (!stopping.aborted) {
    await core.ledger.write(async (tx) => {
      await pruneCalls(tx, tx.nowMs - 2 * HOUR_MS);
      await pruneFlow(tx);
      await pruneOutbox(tx, tx.nowMs - OUTBOX_KEPT_MS);
      const waiting = (await readContexts(tx)).filter((state) => state.queued > 0);
      if (core.role === 'service')
        await stoppedContexts(
          core,
          tx,
          waiting.map((state) => state.context),
        );
    });
    await alarm.wait(stopping, core.clock.nowMs() + UPKEEP_EVERY_MS);
  }
}
