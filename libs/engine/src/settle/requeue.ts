import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { slices } from '@ksef-pipeline/ledger/bulk';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { errorColumns } from '@ksef-pipeline/ledger/invoices/status';
import { type Change, transition } from '@ksef-pipeline/ledger/invoices/transition';
import type { InvoiceRow, SessionRow } from '@ksef-pipeline/ledger/schema';
import { advanceSession, readUnsettled } from '@ksef-pipeline/ledger/sessions';
import { currentOf } from '../intake/readmit.ts';
import { describeQueue, laterQueue } from '../send/queues.ts';
import type { Sender } from '../send/sender.ts';

/** `free`: not the invoices' doing. `attempt`: one of them may be the cause. `hold`: trying again now is pointless. */
export type Cost = 'free' | 'attempt' | 'hold';

export const KEEPS_FAILING = 'keeps_failing';

const WHOLE_TRIES = 2;
const ALONE_TRIES = 4;
/** Enough halvings to set one invoice of the largest batch apart. */
const SPLIT_TRIES = 18;
const HELD_FOR_MS = HOUR_MS;

/** Ends a session that KSeF will never process. A batch that fails twice is halved, until the cause stands alone. */
export async function abandonSession(sender: Sender, session: SessionRow, reason: string, cost: Cost): Promise<void> {
  const count = await sender.write(async (tx) => {
    await advanceSession(tx, session, { state: 'abandoned', failure: reason, hold: null, ended_at_ms: tx.nowMs });
    const ids = (await readUnsettled(tx, session.id)).map((member) => member.id);
    const samePiece = session.queue && describeQueue(session.queue).isPiece ? session.queue.split('#')[1] : undefined;
    const middleId = ids.toSorted((a, b) => a - b)[ids.length >> 1] ?? 0;
    const change = (invoice: InvoiceRow): Change => {
      if (cost === 'free') return requeued(invoice, samePiece);
      if (cost === 'hold') return heldForFailing(reason, tx.nowMs);
      if (session.lane === 'online') return retried(invoice, reason, tx.nowMs);
      const attempts = invoice.attempts + 1;
      if (attempts >= (ids.length === 1 ? ALONE_TRIES : SPLIT_TRIES)) return heldForFailing(reason, tx.nowMs);
      const piece = attempts < WHOLE_TRIES ? undefined : `${session.id}${invoice.id < middleId ? 'a' : 'b'}`;
      return { ...requeued(invoice, piece), attempts };
    };
    for (const slice of slices(ids, 1000)) {
      const moves = (await readInvoices(tx, slice)).map((invoice) => {
        return {
          invoice: currentOf(invoice),
          to: change(invoice),
          ...(cost === 'attempt' && { note: 'session_failed' }),
        };
      });
      await transition(tx, moves);
    }
    return ids.length;
  });
  if (count > 0) sender.log.warn({ session: session.reference, invoices: count }, `A session is given up: ${reason}`);
}

/** For an invoice that KSeF surely does not hold. */
export function requeued(invoice: InvoiceRow, piece?: string): Change {
  return { status: 'queued', queue: laterQueue(invoice, piece), session_id: null };
}

/** For an invoice that failed on its own, with no verdict on it. */
export function retried(invoice: InvoiceRow, reason: string, nowMs: number): Change {
  const attempts = invoice.attempts + 1;
  return attempts < ALONE_TRIES ? { ...requeued(invoice), attempts } : heldForFailing(reason, nowMs);
}

/** Its attempts are set back so far that it can be split from others again, and alone is held at its next failure. */
function heldForFailing(reason: string, nowMs: number): Change {
  const message = `Sending it keeps failing. It is tried again in an hour, or by \`replay\`. ${reason}`;
  const error = errorColumns({ code: KEEPS_FAILING, message, details: null });
  return { status: 'held', attempts: ALONE_TRIES, session_id: null, retry_at_ms: nowMs + HELD_FOR_MS, ...error };
}
