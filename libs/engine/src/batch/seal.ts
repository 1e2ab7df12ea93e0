import { readQueuedCorrections } from '@ksef-pipeline/ledger/invoices/queue';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { SessionRow } from '@ksef-pipeline/ledger/schema';
import { type Member, type NewBatch, sealBatch } from '@ksef-pipeline/ledger/sessions';
import { loadClaims } from '../intake/admission.ts';
import { readmit } from '../intake/readmit.ts';
import type { Sender } from '../send/sender.ts';
import type { Core } from '../setup.ts';

/** Leaves room under KSeF's 5 GB for the archive's headers around invoices that do not compress. */
const RAW_BYTES_MAX = 4_500_000_000;
/** A full batch is sealed in this many transactions, so that an urgent invoice never waits for the whole of it. */
const STEPS = 10;

/** Moves the head of a queue into a new batch. If this is cut short, recovery requeues what was moved. */
export async function seal(
  sender: Sender,
  batch: NewBatch,
  invoicesMax: number,
): Promise<{ session: SessionRow; members: Member[] } | undefined> {
  const { core } = sender;
  const steps: Member[][] = [];
  let session: SessionRow | undefined;
  while (session?.invoice_count !== invoicesMax) {
    await core.rightOfWay.yield();
    if (sender.stopping.aborted) break;
    const count = session?.invoice_count ?? 0;
    const wanted = Math.min(Math.ceil(invoicesMax / STEPS), invoicesMax - count);
    const step = await sender.write(async (tx) => {
      await holdLateCorrections(core, tx, batch, wanted);
      return sealBatch(tx, batch, { invoices: count + wanted, bytes: RAW_BYTES_MAX }, session);
    });
    if (!step) break;
    session = step.session;
    steps.push(step.members);
    if (step.members.length < wanted) break;
  }
  return session && { session, members: steps.flat() };
}

/** A correction's original may have come after it. Those about to be sealed are held as if it had come first. */
async function holdLateCorrections(core: Core, tx: Tx, { context, queue }: NewBatch, limit: number): Promise<void> {
  for (;;) {
    const corrections = await readQueuedCorrections(tx, context, queue, limit);
    const claims = await loadClaims(tx, corrections, []);
    const late = corrections.filter((correction) => claims.original(correction));
    if (late.length === 0) return;
    await readmit(core, tx, late);
  }
}
