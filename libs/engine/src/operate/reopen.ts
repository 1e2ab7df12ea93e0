import { updateRows } from '@ksef-pipeline/ledger/bulk';
import { withBodies } from '@ksef-pipeline/ledger/invoices/history';
import { isFinal } from '@ksef-pipeline/ledger/invoices/status';
import { transition } from '@ksef-pipeline/ledger/invoices/transition';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { CORRECTION_REFERENCE } from '../intake/admission.ts';
import { currentOf, readmit } from '../intake/readmit.ts';
import { isDuplicateHold } from '../settle/duplicates.ts';
import { isReleasable } from './holds.ts';
import { reinspect, storeReinspected } from './reinspect.ts';
import type { Operation, SkipReason, Skips } from './skips.ts';

/** Decides afresh about held and failed invoices. An invalid one is inspected again first. */
export const replay: Operation = async ({ core, isNamed, peek }) => {
  const invalid = (await peek()).filter((invoice) => invoice.status === 'invalid' && !replayBar(invoice, isNamed));
  const reinspection = await reinspect(core, invalid);
  return async (tx, invoices, skips) => {
    const wanted = skips.sift(invoices, (invoice) => replayBar(invoice, isNamed));
    await compareNow(tx, wanted.filter(isDuplicateHold));
    const rest = await keepWithBodies(
      tx,
      wanted.filter((invoice) => !isDuplicateHold(invoice)),
      skips,
    );
    const valid = rest.filter((invoice) => invoice.status !== 'invalid');
    const stillInvalid = rest.filter((invoice) => invoice.status === 'invalid');
    const mended = await storeReinspected(tx, stillInvalid, reinspection, skips);
    await updateRows(
      tx,
      'invoices',
      valid.filter(({ attempts }) => attempts > 0).map(({ id }) => ({ id, attempts: 0 })),
    );
    await readmit(
      core,
      tx,
      [...valid, ...mended].sort((a, b) => a.id - b.id),
      'replayed',
    );
  };
};

/** Lifts the one guard that holds each invoice; the other still applies. */
export const release: Operation = async ({ core }) => {
  return async (tx, invoices, skips) => {
    const held = skips.sift(invoices, ({ status, error_code }) =>
      status === 'held' && isReleasable(error_code) ? undefined : 'not_releasable',
    );
    const corrections = held.filter((invoice) => invoice.error_code === CORRECTION_REFERENCE);
    const early = held.filter((invoice) => invoice.error_code !== CORRECTION_REFERENCE);
    const cleared = corrections.map(({ id }) => ({ id, corrects_numbers: null }));
    await updateRows(tx, 'invoices', cleared);
    // A correction is held only after its date has passed, or been released.
    const rules = { ...core, settings: { ...core.settings, issuedNotBefore: undefined } };
    const released = [...early, ...corrections.map((invoice) => ({ ...invoice, corrects_numbers: null }))];
    await readmit(
      rules,
      tx,
      released.sort((a, b) => a.id - b.id),
      'released',
    );
  };
};

/** KSeF takes a technical correction only for an invoice that it has rejected itself. */
export const sendAnyway: Operation = async ({ core, isNamed }) => {
  return async (tx, invoices, skips) => {
    const refused = skips.sift(invoices, (invoice) => {
      if (invoice.status !== 'invalid' || !invoice.offline) return 'not_invalid_offline';
      if (invoice.error_code === 'bad_event') return 'bad_event';
      return invoice.context === '' ? 'no_seller' : replayBar(invoice, isNamed);
    });
    // A session must name a form, even for a document whose own cannot be read.
    const sendable = (await keepWithBodies(tx, refused, skips)).map((row) => ({ ...row, form: row.form ?? 'FA(3)' }));
    await updateRows(
      tx,
      'invoices',
      sendable.map(({ id, form }) => ({ id, form })),
    );
    await readmit(core, tx, sendable, 'sent_anyway');
  };
};

function replayBar({ status, error_code, unresolved }: InvoiceRow, isNamed: boolean): SkipReason | undefined {
  if (status === 'accepted') return 'accepted';
  if (status === 'queued' || status === 'sending') return 'under_way';
  if (isFinal(status) && !unresolved && !isNamed) return 'closed';
  return status === 'held' && isReleasable(error_code) ? 'needs_release' : undefined;
}

async function keepWithBodies(tx: Tx, invoices: InvoiceRow[], skips: Skips): Promise<InvoiceRow[]> {
  const kept = new Set(await withBodies(tx, invoices));
  return skips.sift(invoices, (invoice) => (kept.has(invoice) && invoice.body_size > 0 ? undefined : 'no_body'));
}

/** KSeF has the number already, so sending again would tell nothing new: the two are compared at once. */
function compareNow(tx: Tx, duplicates: InvoiceRow[]): Promise<void> {
  const moves = duplicates.map((invoice) => {
    const { error_code, error } = invoice;
    return { invoice: currentOf(invoice), to: { status: 'held', error_code, error, retry_at_ms: tx.nowMs } as const };
  });
  return transition(tx, moves);
}
