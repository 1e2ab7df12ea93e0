import { slices } from '@ksef-pipeline/ledger/bulk';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import type { Change, Move } from '@ksef-pipeline/ledger/invoices/transition';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow, SessionRow } from '@ksef-pipeline/ledger/schema';
import { stillUnsettled } from '@ksef-pipeline/ledger/sessions';
import { conclude } from '../intake/readmit.ts';
import type { Sender } from '../send/sender.ts';

/** A change that depends on the invoice costs a read of its row. */
export interface MemberVerdict {
  id: number;
  to: Change | ((invoice: InvoiceRow, nowMs: number) => Change);
}

/** Short enough that an urgent invoice's transaction never waits long. */
const SLICE_INVOICES = 500;

/** Gives members their verdicts. One that has left the session meanwhile is passed over, so it is safe to repeat. */
export async function settleMembers(sender: Sender, session: SessionRow, verdicts: MemberVerdict[]): Promise<void> {
  for (const slice of slices(verdicts, SLICE_INVOICES)) {
    if (session.lane === 'batch') await sender.core.rightOfWay.yield();
    const moves = await sender.write(async (tx) => {
      const moves = await movesOf(tx, session, slice);
      await conclude(sender.core, tx, moves);
      return moves;
    });
    const invoices = moves.map(({ invoice, to }) => ({ id: invoice.id, status: to.status }));
    sender.core.events.emit('settled', { lane: session.lane, invoices });
  }
}

async function movesOf(tx: Tx, session: SessionRow, verdicts: MemberVerdict[]): Promise<Move[]> {
  const unsettled = await stillUnsettled(
    tx,
    session.id,
    verdicts.map(({ id }) => id),
  );
  const due = verdicts.filter(({ id }) => unsettled.has(id));
  const needed = due.filter(({ to }) => typeof to === 'function').map(({ id }) => id);
  const rows = new Map((await readInvoices(tx, needed)).map((row) => [row.id, row]));
  return due.map(({ id, to }) => {
    const change = typeof to === 'function' ? to(rows.get(id) as InvoiceRow, tx.nowMs) : to;
    const invoice = { id, context: session.context, status: 'sending' } as const;
    return change.status === 'queued' ? { invoice, to: change, note: 'not_registered' } : { invoice, to: change };
  });
}
