import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { nextDueAtMs, readDue } from '@ksef-pipeline/ledger/invoices/held';
import { transition } from '@ksef-pipeline/ledger/invoices/transition';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { currentOf, readmit } from '../intake/readmit.ts';
import type { Sender } from '../send/sender.ts';
import { DuplicateCheck, isDuplicateHold } from './duplicates.ts';
import { KEEPS_FAILING, requeued } from './requeue.ts';

const ROUND_INVOICES = 1000;
/** A session's duplicates are stored in several steps, which come within this of each other. */
const KEEP_ORIGINALS_MS = 60_000;

/** Looks again at each held invoice when its time comes. */
export async function revisitHeld(sender: Sender): Promise<void> {
  const { access, context, core, halted } = sender;
  const alarm = sender.alarm();
  const duplicates = new DuplicateCheck(sender);
  let forgetAtMs = Number.POSITIVE_INFINITY;
  while (!halted.aborted) {
    const due = access.isAvailable ? await readDue(core.ledger, context, core.clock.nowMs(), ROUND_INVOICES) : [];
    if (due.length > 0) {
      await release(
        sender,
        due.filter((invoice) => !isDuplicateHold(invoice)),
      );
      await duplicates.settle(due.filter(isDuplicateHold));
      forgetAtMs = core.clock.nowMs() + KEEP_ORIGINALS_MS;
      continue;
    }
    if (core.clock.nowMs() >= forgetAtMs) {
      duplicates.forget();
      forgetAtMs = Number.POSITIVE_INFINITY;
    }
    const dueAtMs = access.isAvailable ? await nextDueAtMs(core.ledger, context) : undefined;
    await alarm.wait(halted, Math.min(dueAtMs ?? forgetAtMs, forgetAtMs));
  }
}

async function release(sender: Sender, due: InvoiceRow[]): Promise<void> {
  if (due.length === 0) return;
  await sender.write(async (tx) => {
    const invoices = await readInvoices(
      tx,
      due.map((invoice) => invoice.id),
    );
    const held = invoices.filter((invoice) => invoice.status === 'held' && !isDuplicateHold(invoice));
    // One that keeps failing goes apart from the healthy invoices, whose batch it might fail again.
    const failing = held.filter((invoice) => invoice.error_code === KEEPS_FAILING);
    await transition(
      tx,
      failing.map((invoice) => ({ invoice: currentOf(invoice), to: requeued(invoice, 'held'), note: 'retried' })),
    );
    await readmit(
      sender.core,
      tx,
      held.filter((invoice) => invoice.error_code !== KEEPS_FAILING),
    );
  });
}
