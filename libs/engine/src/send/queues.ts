import type { FormName } from '@ksef-pipeline/ksef/ksef';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';

export const ONLINE_QUEUE = 'online';

type Routed = Pick<InvoiceRow, 'form' | 'offline' | 'urgent' | 'has_attachment' | 'corrects_hash'>;

/** KSeF takes a technical correction only online, and any other attachment only in a batch. */
export function firstQueue(invoice: Routed): string {
  return invoice.urgent && !invoice.has_attachment ? ONLINE_QUEUE : laterQueue(invoice);
}

/** Where an invoice goes once the online lane has failed it. `piece` sets apart a part of a batch that keeps failing. */
export function laterQueue(invoice: Routed, piece?: string): string {
  if (invoice.corrects_hash) return ONLINE_QUEUE;
  return `${invoice.form}${invoice.offline ? '/offline' : ''}${piece ? `#${piece}` : ''}`;
}

export function describeQueue(name: string): { form: FormName; offline: boolean; isPiece: boolean } {
  const [kind = '', piece] = name.split('#');
  const [form, offline] = kind.split('/');
  return { form: form as FormName, offline: offline !== undefined, isPiece: piece !== undefined };
}
