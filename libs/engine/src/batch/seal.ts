import { readQueuedCorrections } from '@ksef-pipeline/ledger/invoices/queue';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import { loadClaims } from '../intake/admission.ts';
import { readmit } from '../intake/readmit.ts';
import type { Core } from '../setup.ts';

/** A correction's original may have come after it. Those about to be sealed are held as if it had come first. */
export async function holdLateCorrections(
  core: Core,
  tx: Tx,
  context: string,
  queue: string,
  limit: number,
): Promise<void> {
  for (;;) {
    const corrections = await readQueuedCorrections(tx, context, queue, limit);
    const claims = await loadClaims(tx, corrections, []);
    const late = corrections.filter((correction) => claims.original(correction));
    if (late.length === 0) return;
    await readmit(core, tx, late);
  }
}
