import { updateRows } from '@ksef-pipeline/ledger/bulk';
import { readNoted } from '@ksef-pipeline/ledger/invoices/history';
import { errorColumns, isFinal, isNews } from '@ksef-pipeline/ledger/invoices/status';
import { readViews } from '@ksef-pipeline/ledger/invoices/view';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import { announceOutcomes } from '@ksef-pipeline/ledger/outbox';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { reviseSessions } from '@ksef-pipeline/ledger/sessions';
import { conclude, currentOf } from '../intake/readmit.ts';
import { IN_DOUBT, mayBeRegistered } from './holds.ts';
import type { Operation } from './skips.ts';

const CANCELLED = errorColumns({
  code: 'cancelled',
  message: 'An operator cancelled it. KSeF does not hold it.',
  details: null,
});

/** Sealing is a transaction too, so an invoice is either cancelled or on board, never both. */
export const cancel: Operation = async ({ core }) => {
  return async (tx, invoices, skips) => {
    // A replay moves an invoice out of such a hold without ending the doubt, so its past counts.
    const doubted = await readNoted(
      tx,
      invoices.map(({ id }) => id),
      IN_DOUBT,
    );
    const waiting = skips.sift(invoices, ({ id, status, error_code }) => {
      if (isFinal(status)) return 'final';
      // A restored ledger has no history.
      if (mayBeRegistered(error_code)) return 'in_doubt';
      return status === 'sending' || doubted.has(id) ? 'in_doubt' : undefined;
    });
    // The claim on its bytes stays, so that a redelivery does not revive it.
    const moves = waiting.map((invoice) => ({
      invoice: currentOf(invoice),
      to: { status: 'cancelled', claim: invoice.claim && invoice.hash, ...CANCELLED } as const,
    }));
    await conclude(core, tx, moves);
    await reviseSessionsOf(tx, waiting);
  };
};

export const dismiss: Operation = async () => {
  return async (tx, invoices, skips) => {
    const failed = skips.sift(invoices, ({ unresolved }) => (unresolved ? undefined : 'not_unresolved'));
    await updateRows(
      tx,
      'invoices',
      failed.map(({ id }) => ({ id, unresolved: 0 })),
    );
    await reviseSessionsOf(tx, failed);
  };
};

export const republish: Operation = async () => {
  return async (tx, inputs, skips) => {
    const views = await readViews(
      tx,
      inputs.map(({ id }) => id),
    );
    const news = new Map(views.filter((view) => isNews(view.status, view.error_code)).map((view) => [view.id, view]));
    skips.sift(inputs, ({ id }) => (news.has(id) ? undefined : 'no_outcome'));
    await announceOutcomes(
      tx,
      [...news.values()].map(({ id, status }) => ({ id, final: isFinal(status) })),
    );
  };
};

/** So that the archive, and a ledger restored from it, learn of the change. */
function reviseSessionsOf(tx: Tx, invoices: InvoiceRow[]): Promise<void> {
  return reviseSessions(tx, [...new Set(invoices.flatMap(({ session_id }) => session_id ?? []))]);
}
