import { updateRows } from '@ksef-pipeline/ledger/bulk';
import { readNamedContexts } from '@ksef-pipeline/ledger/contexts';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { isFinal } from '@ksef-pipeline/ledger/invoices/status';
import { announceWithTwins, transition } from '@ksef-pipeline/ledger/invoices/transition';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { UNKNOWN_SELLER } from '../send/context-holds.ts';
import { firstQueue } from '../send/queues.ts';
import type { Core } from '../setup.ts';
import { currentOf, readmit } from './readmit.ts';

const FLAGS = ['urgent', 'offline', 'offline_fallback'] as const;
const NO_PERMISSION = '410';

/** Whether an input of an invoice's very bytes asks for something that the invoice lacks. */
export function asksMore(input: InvoiceRow, invoice: InvoiceRow): boolean {
  if (invoice.status === 'accepted' || invoice.status === 'invalid') return false;
  return input.context !== invoice.context || FLAGS.some((flag) => input[flag] > invoice[flag]);
}

/**
 * An offline invoice's bytes cannot change, so the same bytes sent again may mend its event. They add flags while it
 * waits, and move it out of a context that cannot send it. Neither is undone when the first input is delivered again.
 */
export async function amend(core: Core, tx: Tx, id: number, input: InvoiceRow): Promise<void> {
  const [invoice] = await readInvoices(tx, [id]);
  if (!invoice) return;
  const flags = Object.fromEntries(FLAGS.map((flag) => [flag, Math.max(input[flag], invoice[flag])]));
  if (input.context !== invoice.context && (await isStranded(tx, invoice))) {
    const moved = { ...flags, status: 'held', context: input.context, certificate_url: input.certificate_url } as const;
    await transition(tx, [{ invoice: currentOf(invoice), to: moved, note: 'context_changed' }]);
    return readmit(core, tx, await readInvoices(tx, [id]));
  }
  if (isFinal(invoice.status) || input.context !== invoice.context) return;
  const added = { ...flags, certificate_url: invoice.certificate_url ?? input.certificate_url };
  if (invoice.status === 'queued') {
    const to = { ...added, status: 'queued', queue: firstQueue({ ...invoice, ...added }) } as const;
    await transition(tx, [{ invoice: currentOf(invoice), to }]);
  } else await updateRows(tx, 'invoices', [{ id, ...added }]);
  if (added.certificate_url !== invoice.certificate_url) await announceWithTwins(tx, [invoice]);
}

async function isStranded(tx: Tx, invoice: InvoiceRow): Promise<boolean> {
  if (invoice.status !== 'queued') return invoice.status === 'rejected' && invoice.error_code === NO_PERMISSION;
  const [state] = await readNamedContexts(tx, [invoice.context]);
  return JSON.parse(state?.hold ?? '{}').code === UNKNOWN_SELLER;
}
